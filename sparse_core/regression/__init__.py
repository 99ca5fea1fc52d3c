"""Penalised regression: fits, paths and the choice of λ."""
