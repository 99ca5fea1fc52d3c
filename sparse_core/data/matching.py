"""Match the columns and levels of a second table to those that a model was fitted on."""

import re
from collections.abc import Callable, Collection, Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from sparse_core.data.design import Design, as_levels
from sparse_core.data.roles import Roles
from sparse_core.errors import InputError
from sparse_core.io.columns import coerce_to_numbers
from sparse_core.io.reading import read_as_written, reread_month_first, reread_with_decimal
from sparse_core.io.sentinels import mask_sentinels
from sparse_core.io.table import Table
from sparse_core.io.values import DateOrder, fold_case, is_number, parse_answer, parse_number
from sparse_core.messages import Findings, format_list, on_lines, quote_name


def _normalise_name(name: str) -> str:
    return re.sub("[ _]", "", fold_case(name))


def normalise_level(level: str) -> str:
    """What spellings of one level share: 1 and 1.0, or Y and yes."""
    return repr(parse_number(level)[0]) if is_number(level) else parse_answer(level) or fold_case(level)


def _match_spellings(
    given: Collection[str], known: Collection[str], key: Callable[[str], Hashable]
) -> dict[str, str]:
    """For each given word that is not known, the only known word that is spelt much like it."""
    alike: dict[Hashable, list[str]] = {}
    for word in known:
        alike.setdefault(key(word), []).append(word)
    unknown = set(given) - set(known)
    return {
        word: alike[key(word)][0] for word in given if word in unknown and len(alike.get(key(word), ())) == 1
    }


def inherit_formats(other: Table, fitted: Table) -> Table:
    """Return `other` with the decimal mark and date orders of `fitted`, where its own are ambiguous."""
    other = reread_with_decimal(other, fitted.dialect)
    keys = {
        _normalise_name(name) for name, order in fitted.date_orders.items() if order is DateOrder.MONTH_FIRST
    }
    guessed = [name for name, order in other.date_orders.items() if order is DateOrder.GUESSED]
    return reread_month_first(other, [name for name in guessed if _normalise_name(name) in keys])


def restore_codes(table: Table, frame: pd.DataFrame, categories: Collection[str]) -> pd.DataFrame:
    """Return `frame` with `categories` as text where parsing merged codes such as 250.1 and 250.10."""
    names = [
        name for name in categories if table.kinds[name] == "number" and (table.frame[name] % 1 > 0).any()
    ]
    written = read_as_written(table, names)
    return frame.assign(
        **{name: written[name] for name in names if written[name].nunique() > frame[name].nunique()}
    )


def _has_equal_numbers(levels: Collection[str]) -> bool:
    numbers = [normalise_level(level) for level in levels if is_number(level)]
    return len(set(numbers)) < len(numbers)


def match_columns(
    other: Table, fitted: Table, roles: Roles, design: Design
) -> tuple[pd.DataFrame, list[str]]:
    """Every row of `other`, under the names, types and levels of `fitted`, and notices."""
    findings = Findings()
    needed = [*design.sources, *filter(None, [roles.offset])]
    renamed = _match_spellings(
        needed, [name for name in other.kinds if name not in fitted.kinds], _normalise_name
    )
    for name, found in renamed.items():
        findings.add("Matched despite the spelling: {}.", f"{quote_name(found)} as {quote_name(name)}")
    codes = [renamed.get(name, name) for name, levels in design.levels.items() if _has_equal_numbers(levels)]
    written = read_as_written(other, [name for name in codes if other.kinds.get(name) == "number"])
    frame = other.frame.assign(**written).rename(columns={found: name for name, found in renamed.items()})
    other = replace(other, frame=frame)
    other.require(needed)

    numeric = [name for name in needed if name not in design.levels]
    frame, notices = coerce_to_numbers(other, [name for name in numeric if other.kinds[name] == "text"])
    frame, masked = mask_sentinels(
        frame, {name: fitted.sentinels[name] for name in needed if name in fitted.sentinels}
    )
    for name in numeric:
        kind = "date" if fitted.kinds[name] == "date" else "number"
        is_coerced = kind == "number" and other.kinds[name] == "text" and frame[name].count() > 0
        if other.kinds[name] != kind and not is_coerced and other.frame[name].count():
            raise InputError(
                f"{quote_name(name)} held {kind}s when the model was fitted, but here holds values such as "
                f"{quote_name(other.frame[name].dropna().iloc[0])}. Correct that column."
            )
    if roles.offset and (gaps := frame[roles.offset].isna()).any():
        raise InputError(
            f"The offset {quote_name(roles.offset)} is missing on {on_lines(other.lines[gaps])}. Fill it in."
        )

    frame = frame.copy(deep=False)
    for name, levels in design.levels.items():
        positions, spellings = as_levels(frame[name])
        respelt = _match_spellings(spellings, levels, normalise_level)
        found_levels = np.array([respelt.get(level, level) for level in spellings], dtype=object)
        frame[name] = found_levels[positions]
        if (unseen := ~pd.Index(found_levels).isin(levels)).any():
            words, lines = (
                format_list(found_levels[unseen], quote_name),
                on_lines(other.lines[unseen[positions]]),
            )
            location = f"{quote_name(name)} ({words} on {lines}, as {quote_name(levels[0])})"
            findings.add(
                "Unseen levels, which the model was not fitted on, count as the baseline: {}.", location
            )
    return frame, notices + masked + findings.notices()
