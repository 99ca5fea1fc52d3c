"""Recovering signals and pictures from few measurements."""
