"""Lets `python -m sparse_core.cli` stand for the command."""

from sparse_core.cli import main

main()
