import os

from hypothesis import settings

# The suite runs in two processes, on matrices too small to gain from more threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
