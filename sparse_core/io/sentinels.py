"""Find numbers such as −999 that stand for a missing value."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sparse_core.arrays import Indices, Vector
from sparse_core.messages import Findings, PriorityNotice, format_count, format_list, quote_name

_NINES = [10**length - 1 for length in range(2, 10)]
# 99 to 999,999,999; neighbours such as 997 and 998; 77 and 8888; and 9.99 or 999.9.
_REPEATED_DIGITS = {nines - step for nines in _NINES for step in (0, 1, 2)}
_REPEATED_DIGITS |= {nines // 9 * digit for nines in _NINES for digit in range(1, 9)} - {11, 22, 33, 44, 55}
_REPEATED_DIGITS |= {
    nines / 10**decimals for nines in _NINES[1:] for decimals in (1, 2, 3) if nines > 10**decimals
}
_ROUND = {digit * 10**power for digit in range(1, 10) for power in range(2, 10)}
# A large positive round number is as often a dose or a price, so it is only ever suspected.
_CERTAIN = np.array([*_REPEATED_DIGITS, *(-value for value in _REPEATED_DIGITS | _ROUND | {9})], float)
_CANDIDATES = np.array([*_CERTAIN, *_ROUND, 9, -1], float)
# A code's distance from the other values, in units of their range: to be certain, and to be suspected.
_CERTAIN_DISTANCE, _SUSPECT_DISTANCE = 3.0, 1.0
# A negative code below values that are never negative needs less.
_SIGN_CHANGE_DISTANCE = 0.5
_MIN_OTHER_ROWS = 3
# Surveys use up to three codes, such as "does not know", "refused" and "not asked".
_MAX_CODES = 3


@dataclass
class Sentinels:
    """By column name, the values that are certainly codes and those that may be."""

    certain: dict[str, list[float]] = field(default_factory=dict)
    suspected: dict[str, list[float]] = field(default_factory=dict)


def _judge_extreme(values: Vector, counts: Indices) -> tuple[list[float], bool]:
    """Return the codes at the start of the distinct, monotonic `values`, and whether they are certain."""
    result: tuple[list[float], bool] = [], False
    for code_count in range(1, min(_MAX_CODES, len(values) - 2) + 1):
        codes, others = values[:code_count], values[code_count:]
        if codes[-1] not in _CANDIDATES or counts[code_count:].sum() < _MIN_OTHER_ROWS:
            break
        # A neighbouring integer, such as -1 beside 0 and 1, is one more value.
        gap = abs(codes[-1] - others[0])
        distance = gap / np.ptp(others) if gap > 1 else 0.0
        is_sign_change = codes.max() < -1 and others.min() >= 0
        is_far = distance >= (_SIGN_CHANGE_DISTANCE if is_sign_change else _CERTAIN_DISTANCE)
        # Among prices such as 49 and 199, 999 is one more price.
        is_usual_ending = np.mean([f"{value:g}".endswith("9") for value in others[:100]]) > 0.5
        recurs, has_code_form = counts[:code_count].sum() > 1, np.isin(codes, _CERTAIN).all()
        if is_far and recurs and has_code_form and not is_usual_ending:
            result = codes.tolist(), True
        elif not result[1] and (is_far if not recurs else distance >= _SUSPECT_DISTANCE):
            is_plausible = has_code_form or (recurs and (codes[-1] < 10 or (is_far and len(others) >= 10)))
            result = (codes.tolist(), False) if is_plausible else result
    return result


def find_sentinels(numbers: pd.DataFrame) -> Sentinels:
    """A code is a recurring round or repeated-digit value, never 0, far outside all the other values."""
    found = Sentinels()
    has_candidate = np.isin(numbers.min().to_numpy(float), _CANDIDATES) | np.isin(
        numbers.max().to_numpy(float), _CANDIDATES
    )
    for name in numbers.columns[has_candidate]:
        values, counts = np.unique(numbers[name].dropna().to_numpy(float), return_counts=True)
        for step in (1, -1):
            # Codes at the other end would inflate the range.
            is_code = np.isin(values[::-step][:_MAX_CODES], _CERTAIN)
            end = len(values) - int(is_code.cumprod().sum())
            codes, is_certain = _judge_extreme(values[::step][:end], counts[::step][:end])
            if codes:
                (found.certain if is_certain else found.suspected).setdefault(name, []).extend(codes)
    known = {code for codes in found.certain.values() for code in codes}
    for name in [name for name, codes in found.suspected.items() if known.issuperset(codes)]:
        found.certain.setdefault(name, []).extend(found.suspected.pop(name))
    return found


def mask_sentinels(frame: pd.DataFrame, sentinels: dict[str, list[float]]) -> tuple[pd.DataFrame, list[str]]:
    """Return `frame` with these values of these columns missing, and a notice if it held any."""
    frame, findings = frame.copy(deep=False), Findings()
    for name, codes in sentinels.items():
        if (is_code := frame[name].isin(codes)).any():
            frame[name] = frame[name].mask(is_code)
            findings.add(
                "Read as missing, because they look like codes: {}. If they are real values, tick Keep "
                "sentinels with the reading options, or pass --keep-sentinels.",
                f"{_format_codes(name, codes)} ({format_count(is_code.sum(), 'row')})",
            )
    return frame, list(map(PriorityNotice, findings.notices()))


def _format_codes(name: str, codes: list[float]) -> str:
    return f"{format_list(codes, '{:.10g}'.format)} in {quote_name(name)}"


def describe_suspected(sentinels: Sentinels) -> list[str]:
    findings = Findings()
    for name, codes in sentinels.suspected.items():
        findings.add(
            "Kept as numbers, but may be codes for a missing value: {}. If so, blank them in the file.",
            _format_codes(name, codes),
        )
    return list(map(PriorityNotice, findings.notices()))
