"""Parse numbers, missing values and dates as people write them."""

import re
import unicodedata
from collections.abc import Collection
from enum import Enum, auto
from math import nan
from string import ascii_lowercase

import pandas as pd

# "None" can be a real level of a category, and so can "-" beside "+". Among numbers both are missing.
MISSING = {"", "na", "n/a", "n.a.", "n.a", "nan", "<na>", "nat", "null", "\\n", ".", "?", "#n/a", "#na"}
MISSING |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
DASHES = {"-", "–", "—"}
NUMERIC_MISSING = MISSING | DASHES | {"none", "nil", "missing", "--", "---", "−", "..", "...", "…"}
# Eurostat's colon with its flags, and the extended missing values of Stata and SAS.
NUMERIC_MISSING |= {
    ":",
    "._",
    *(f": {flag}" for flag in "bcdefnpruz"),
    *(f".{letter}" for letter in ascii_lowercase),
}
BELOW_DETECTION = {"<lod", "<loq", "<lloq", "<dl", "< lod", "< loq", "bdl", "blq", "blod"}

# Spellings of the two answers to a question.
_ANSWERS = dict.fromkeys(("y", "yes", "t", "true"), "yes") | dict.fromkeys(("n", "no", "f", "false"), "no")
_ABBREVIATED_WORDS = ("yes", "no", "true", "false", "male", "female")

TOTAL = r"(?i:(?:grand |sub-? ?)?(?:totals?|totale|sum|summe|gesamt|合計|総計|小計|計)(?: ?[:(].*)?)"

_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | dict.fromkeys(map(ord, "−–‒‐"), ord("-"))
_CURRENCY = "[$€£¥￥₹₩]"
_UNIT = (
    "[%‰円]|°[CF]?|℃|(?i:[kmµ]?g|[kcm]?m|m?s|m?l|min|h|lbs?|k?hz|kwh|[kmg]b|years?|yrs?|days?|usd|eur|gbp)"
)
_NUMBER = re.compile(
    r"(?P<bound>[<>≤≥]=? ?)?"
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<currency>{_CURRENCY})? ?(?P<inner>-)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’]| (?=[0-9]))*)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"(?P<trailing>-)? ?(?P<unit>{_CURRENCY}|{_UNIT})?(?(open)\))"
    # A statistics office's flag, or a reference to a footnote.
    r"(?:(?<= )[bcdefpru]{1,3}|\*{1,3}|[†‡])?"
)
_DIGITS = {
    mark: re.compile(rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+{lakhs})(?:[{mark}][0-9]*)?")
    for mark, group, lakhs in ((".", ",", "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"), (",", ".", ""))
}
_TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
# A thousand and a bit where the comma is the decimal mark.
AMBIGUOUS = r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}"

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|(?:nov|dec)(?:ember)?)\.?"
)
_DAY_AND_MONTH = r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]"
DATE = (
    r"(?i:(?:[12][0-9]{3}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|(?:19|20)[0-9]{2}[-/](?:0[1-9]|1[0-2])"
    r"|[12][0-9]{3}年[0-9]{1,2}月[0-9]{1,2}日|[0-9]{1,2}[-/.][0-9]{1,2}[-/.](?:[12][0-9])?[0-9]{2}"
    rf"|(?:[a-z]{{3,9}}, )?(?:[0-9]{{1,2}}[- ]?{_MONTH}[- ]?|{_MONTH}[- ]?[0-9]{{1,2}}(?:st|nd|rd|th)?,? )"
    # A month and a year. Without the hyphen, two digits could as well be a day.
    rf"[0-9]{{2,4}}|{_MONTH}(?:[- ]?[0-9]{{4}}|-[0-9]{{2}}))"
    r"(?:,?[T ][0-9]{1,2}:[0-9]{2}[-+:.0-9a-z ]*)?)"
)


def normalise_text(text: str) -> str:
    """The text without the differences that a reader cannot see."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())


def fold_case(text: str) -> str:
    """What spellings of one word share: no capitals, full-width letters or final full stop."""
    return text.translate(_NARROW).casefold().removesuffix(".")


def parse_answer(text: str) -> str | None:
    """Return "yes" or "no" for a spelling of either, such as Y or FALSE; otherwise None."""
    return _ANSWERS.get(fold_case(text))


def find_synonyms(keys: Collection[str]) -> dict[str, str]:
    """Map each of a column's case-folded levels that spells an answer or a sex to its word.

    A letter can be a code, so it counts only beside its own word, or where every level is such an answer.
    """
    if set(keys) <= {"y", "n", "yes", "no", "true", "false"}:
        return {key: _ANSWERS[key] for key in keys}
    words = [word for word in _ABBREVIATED_WORDS if word in keys]
    return {word[0]: word for word in words if sum(key[:1] == word[0] for key in keys) == 2}


def parse_number(text: str) -> tuple[float, float, str]:
    """The value under a decimal point, the value under a decimal comma (NaN for no number), and the unit.

    The unit of a bound, such as <0.05, starts with < or >.
    """
    match = _NUMBER.fullmatch(text.translate(_NARROW))
    if match is None:
        return nan, nan, ""
    sign = "-" if match["open"] or "-" in (match["sign"], match["inner"], match["trailing"]) else ""
    point, comma = (
        float(sign + match["digits"].translate(_TO_PLAIN[mark]) + (match["exponent"] or ""))
        if pattern.fullmatch(match["digits"])
        else nan
        for mark, pattern in _DIGITS.items()
    )
    unit = (match["currency"] or match["unit"] or "").lower()
    return (
        point,
        comma,
        unit if match["bound"] is None else ("<" if match["bound"][0] in "<≤" else ">") + unit,
    )


def is_number(text: str) -> bool:
    point, comma, _ = parse_number(text)
    return point == point or comma == comma


class DateOrder(Enum):
    """How a column writes dates such as 03/04/2024. Without evidence, the day is guessed to come first."""

    DAY_FIRST, MONTH_FIRST, GUESSED = auto(), auto(), auto()


def parse_dates(texts: pd.Series, order: DateOrder | None = None) -> tuple[pd.Series, DateOrder]:
    """Return the dates in UTC, and their order, which is detected unless it is given."""
    first, second = (
        texts[texts.str.match(_DAY_AND_MONTH)]
        .str.replace(f"^{_DAY_AND_MONTH}.*", part, regex=True)
        .astype(int)
        for part in (r"\1", r"\2")
    )
    # Twelve values before a constant 1 are the first of each month, and not the first days of January.
    is_monthly = len(first) >= 12 and first.max() == 12 and bool((second == 1).all())
    if order is None:
        order = DateOrder.DAY_FIRST
        if is_monthly or (first > 12).sum() < (second > 12).sum():
            order = DateOrder.MONTH_FIRST
        elif (first != second).any() and max(first.max(), second.max()) <= 12:
            order = DateOrder.GUESSED
    day_first = order is not DateOrder.MONTH_FIRST
    iso = texts.str.replace(r"^([0-9]+)年([0-9]+)月([0-9]+)日", r"\1-\2-\3", regex=True)
    # pandas reads GMT+9 as POSIX does, with the opposite sign.
    iso = iso.str.replace(r" ?(?:GMT|UTC)([-+][0-9])", r"\1", regex=True)
    iso = iso.str.replace(r"(:[0-9]{2}[-+])([0-9])(:[0-9]{2})?$", r"\g<1>0\2\3", regex=True)
    # Two-digit years follow the POSIX rule: 69 to 99 are in the twentieth century.
    for year, century in (("([0-9]{4})", ""), ("(69|[7-9][0-9])", "19"), ("([0-9]{2})", "20")):
        template = rf"{century}\3-\2-\1" if day_first else rf"{century}\3-\1-\2"
        iso = iso.str.replace(f"^{_DAY_AND_MONTH}{year}", template, regex=True) if len(first) else iso
        iso = iso.str.replace(rf"^([A-Za-z]+)\.?[- ]?{year}$", rf"1 \1 {century}\2", regex=True)
    dates = pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    if (unread := dates.isna()).any():
        rest = pd.to_datetime(iso[unread], format="mixed", errors="coerce", utc=True)
        dates[unread] = rest.dt.as_unit("us")
    return dates.dt.tz_localize(None), order
