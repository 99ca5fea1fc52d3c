"""Compiled inner loops: the only code that uses numba."""
