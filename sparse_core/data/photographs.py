"""The photographs that ship with the package; examples/CREDITS.md gives their sources."""

from pathlib import Path

from sparse_core.arrays import Matrix
from sparse_core.sensing.pictures import read_picture

PHOTOGRAPHS = ("camera", "cat", "astronaut")


def load_photograph(name: str, size: int = 256) -> Matrix:
    return read_picture(Path(__file__).parent / "examples" / f"{name}.png", size)[0]
