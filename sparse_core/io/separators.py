"""Find the field separator and the decimal mark from the first lines of a file."""

import csv
import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from sparse_core.io.header import Row, Sample, find_modal_width, select_sample_columns
from sparse_core.io.values import DATE, is_number, normalise_text, parse_number
from sparse_core.messages import quote_name

# On a tie the earlier wins: a comma may also be a decimal mark. A space stands for any run of white space.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
_SCORED_ROWS = 20
_MAX_DECIMAL_VOTES = 100


def normalise_white_space(line: str) -> str:
    """For the space separator: tabs become spaces, and the line loses those at its ends."""
    return line.replace("\t", " ").strip() + "\n"


def split_lines(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """Return the rows, and the number of lines before each of them and after the last."""
    source = map(normalise_white_space, lines) if separator == " " else lines
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    rows, starts = [], [0]
    with suppress(csv.Error):  # The wrong separator can make a field too long.
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num)
    return rows, starts


class _Evaluation(NamedTuple):
    """The lines that a separator splits to the modal width, their fraction, and a row's mean counts."""

    regular_lines: set[int]
    regular_fraction: float
    number_count: float
    word_count: float


def _evaluate_separator(lines: list[str], separator: str) -> _Evaluation:
    rows, starts = split_lines(lines, separator) if any(separator in line for line in lines) else ([], [])
    filled, width = [row for row in rows if any(row)], find_modal_width(rows)
    if width < 2:
        return _Evaluation(set(), 0.0, 0.0, 0.0)
    # A row with a single value may only be padded with this separator.
    regular = [index for index, row in enumerate(rows) if len(row) == width and any(row[1:])]
    last, columns = filled[len(filled) // 2 :][-_SCORED_ROWS:], select_sample_columns(width)
    number_count = sum(
        is_number(normalise_text(row[j])) for row in last for j in columns if j < len(row)
    ) / len(last)
    regular_lines = {line for index in regular for line in range(starts[index], starts[index + 1])}
    return _Evaluation(regular_lines, len(regular) / len(filled), number_count, len(columns) - number_count)


def _is_single_column(lines: list[str], pattern: str) -> bool:
    return all(re.fullmatch(pattern, line.strip()) for line in lines if line.strip())


def _is_white_space_table(lines: list[str], rival: _Evaluation, is_rival_tab: bool) -> bool:
    """Spaces also occur within values, such as 3 kg or Room 12, so they must turn words into numbers."""
    body = [line.strip() for line in lines[1:] if line.strip()]
    if all(map(is_number, body)) or _is_single_column(body, DATE) or len(lines[0].split()) < 2:
        return False
    if rival.regular_fraction >= 0.5 and not is_rival_tab:
        return False
    own = _evaluate_separator(lines, " ")
    is_better = rival.regular_fraction < 0.5 or (
        rival.regular_lines <= own.regular_lines and own.word_count < rival.word_count
    )
    return is_better and own.regular_fraction >= 0.5 and own.number_count >= rival.number_count + 0.5


def find_separator(lines: list[str]) -> str:
    """A mark inside the values loses to one that splits the same lines evenly, and the header too."""
    if "," not in lines[0] and "," in "".join(lines) and _is_single_column(lines[1:], "-?[0-9]+(,[0-9]+)?"):
        return ";"  # The commas are decimal marks.
    results = {mark: _evaluate_separator(lines, mark) for mark in "\t;|,"}

    def rank(mark: str) -> tuple[bool, float]:
        own = results[mark]
        is_dominated = any(own.regular_lines < other.regular_lines for other in results.values())
        return not is_dominated, own.regular_fraction + own.number_count / (1 + own.number_count)

    best = max(results, key=rank)
    if _is_white_space_table(lines, results[best], best == "\t"):
        return " "
    return best if results[best].regular_fraction else ","


def find_decimal_mark(sample: Sample, first_row: int, separator: str) -> tuple[str, bool, list[str]]:
    """Return the mark, whether some value proves it, and a notice if a guess decides a value."""
    votes: Counter[str] = Counter()
    ambiguous = []
    for line, row in enumerate(sample.cells[first_row:], first_row + 1):
        if votes.total() > _MAX_DECIMAL_VOTES:
            break
        for cell in (cell for j, cell in row.items() if j in sample.numeric):
            point, comma, _ = parse_number(cell)
            votes["."] += point == point and comma != comma
            votes[","] += comma == comma and point != point
            if abs(point - comma) > 0:
                ambiguous.append((line, cell))
    if votes.total() or not ambiguous:
        return "," if votes[","] > votes["."] else ".", votes.total() > 0, []
    line, cell = next((entry for entry in ambiguous if "," in entry[1]), ambiguous[0])
    if separator in ", " and "," not in cell:
        return ".", False, []
    mark = "," if separator == ";" and "," in cell else "."
    chosen, other = parse_number(cell)[:2][:: 1 if mark == "." else -1]
    notice = (
        f"The decimal mark is ambiguous: {quote_name(cell)} on line {line} was read as {chosen:g}. "
        f"If it means {other:g}, set the decimal mark to the other one."
    )
    return mark, False, [notice]
