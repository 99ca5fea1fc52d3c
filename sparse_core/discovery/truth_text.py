"""A true structure written as text, such as "1-4: 0.2; 5, 6: 0.5"."""

import re
from collections import Counter

from sparse_core.discovery.simulation import Truth
from sparse_core.errors import InputError

_F_RANGE = (1e-4, 1e4)


def _parse_members(text: str, max_width: int) -> list[int]:
    members: list[int] = []
    for word in re.findall(r"[^\s,{}]+", re.sub(r"\s*[-–]\s*", "-", text)):
        span = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", word)
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        if not 1 <= first <= last <= max_width:
            raise InputError(
                f"'{word}' names no variable. Use numbers from 1 to {max_width}, or ranges like 1-4."
            )
        members += range(first - 1, last)
    return members


def parse_truth(text: str, max_width: int) -> Truth:
    """One group a line, or between semicolons: its variables counted from 1, a colon, and its f."""
    pairs = []
    for number, line in enumerate(filter(str.strip, re.split("[;\n]", text)), 1):
        listed, _, f_text = line.partition(":")
        if not (members := _parse_members(listed, max_width)):
            raise InputError(f"Group {number} is empty. List its variables before the colon, or remove it.")
        try:
            f = float(f_text)
        except ValueError:
            f = 0.0
        if not _F_RANGE[0] <= f <= _F_RANGE[1]:
            raise InputError(
                f"Group {number} needs an f from {_F_RANGE[0]:g} to {_F_RANGE[1]:g} after a colon."
            )
        pairs.append((tuple(sorted(members)), f))
    uses = Counter(member for members, _ in pairs for member in members)
    for variable in range(max([1, *uses]) + 1):
        if uses[variable] != 1:
            raise InputError(
                f"Variable {variable + 1} is listed {uses[variable]} times. Put it in one group."
            )
    return Truth(*zip(*sorted(pairs), strict=True))
