import time

import pytest
from streamlit.testing.v1 import AppTest

from pages._ui.runtime import job_queue


def remembering(shared):
    from uuid import uuid4

    import streamlit as st

    from pages._ui.runtime.cache import get_or_compute

    st.text(get_or_compute("token", 1, lambda _: uuid4().hex, shared=shared))


@pytest.mark.parametrize("shared", [False, True])
def test_two_visitors_get_one_result_only_if_it_is_marked_as_shared(shared):
    first, second = (AppTest.from_function(remembering, args=[shared], default_timeout=60) for _ in range(2))
    assert (first.run().text[0].value == second.run().text[0].value) == shared


@pytest.mark.parametrize(
    ("cores", "ages", "may_work"),
    [
        (2, [9], [True]),
        (2, [0.5, 0.3, 0.1], [False, False, True]),
        (4, [0.5, 0.3, 0.1], [False, True, True]),
        (2, [9, 0.1], [False, True]),
        (2, [9, 8], [False, True]),
    ],
)
def test_the_jobs_that_have_worked_least_go_first(monkeypatch, cores, ages, may_work):
    jobs = [job_queue.Job(thread, time.monotonic() - age) for thread, age in enumerate(ages)]
    monkeypatch.setattr(job_queue, "get_cpu_count", lambda: cores)
    monkeypatch.setattr(job_queue, "_jobs", set(jobs))
    assert [job.acquire_slot(0) for job in jobs] == may_work


def test_a_job_does_not_wait_for_the_one_that_it_is_part_of(monkeypatch):
    monkeypatch.setattr(job_queue, "get_cpu_count", lambda: 1)
    with job_queue.register_job(), job_queue.register_job() as inner:
        assert inner.acquire_slot(0)


@pytest.mark.parametrize(("waited", "may_work"), [(30, False), (41, True)])
def test_a_long_job_overtakes_new_ones_after_waiting_four_times_its_work(monkeypatch, waited, may_work):
    long = job_queue.Job(0, time.monotonic() - 10 - waited, waited)
    monkeypatch.setattr(job_queue, "get_cpu_count", lambda: 2)
    monkeypatch.setattr(job_queue, "_jobs", {long, job_queue.Job(1)})
    assert long.acquire_slot(0) == may_work
