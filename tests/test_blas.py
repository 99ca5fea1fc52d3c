from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info, threadpool_limits

from sparse_core.blas import _find_libraries, limit_blas_threads
from sparse_core.parallel import run_jobs


def counts(_=None):
    ours = {library.filepath for library in _find_libraries(False)}
    return {each["num_threads"] for each in threadpool_info() if each["filepath"] in ours}


def test_limits_that_end_out_of_order_restore_the_callers_setting():
    with threadpool_limits(2):
        usual, first, second = counts(), limit_blas_threads(), limit_blas_threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert counts() == {1}
        second.__exit__(None, None, None)
        assert counts() == usual


def test_jobs_run_on_one_blas_thread_each():
    with threadpool_limits(2):
        assert all(seen == {1} for seen in run_jobs(counts, range(3), workers=2))


def test_a_limit_is_applied_on_one_thread_and_restored_on_another():
    with threadpool_limits(2), ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        limit = limit_blas_threads()
        first.submit(limit.__enter__).result()
        assert counts() == {1}
        second.submit(limit.__exit__, None, None, None).result()
        assert counts() == {2}
