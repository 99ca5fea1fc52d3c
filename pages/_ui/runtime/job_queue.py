"""Which of the visitors' jobs may work now.

Jobs that run together wait on each other for the interpreter, and finish later than if they had queued.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sparse_core.parallel import get_cpu_count

# Four seconds in the queue cancel one of work, so that the longest job is never shut out.
_CREDIT_FOR_WAITING = 0.25


def count_job_slots() -> int:
    """Half of the cores are kept for drawing pages."""
    return max(get_cpu_count() // 2, 1)


@dataclass(eq=False)
class Job:
    thread: int = field(default_factory=threading.get_ident)
    start: float = field(default_factory=time.monotonic)
    waited: float = 0.0

    def served(self, now: float) -> float:
        """The job that has been served least goes first, which favours the short ones."""
        return now - self.start - (1 + _CREDIT_FOR_WAITING) * self.waited

    def jobs_ahead(self) -> int:
        now = time.monotonic()
        others = (other for other in list(_jobs) if other.thread != self.thread)
        return sum(other.served(now) < self.served(now) for other in others)

    def acquire_slot(self, seconds: float) -> bool:
        """Whether the turn came within that time."""
        end = time.monotonic() + seconds
        while self.jobs_ahead() >= count_job_slots():
            if (now := time.monotonic()) >= end:
                return False
            time.sleep(0.02)
            self.waited += time.monotonic() - now
        return True


_jobs: set[Job] = set()


@contextmanager
def register_job() -> Iterator[Job]:
    _jobs.add(job := Job())
    try:
        yield job
    finally:
        _jobs.discard(job)
