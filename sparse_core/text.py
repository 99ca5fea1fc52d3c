"""Keep a user's text as text in Markdown, in Plotly and in spreadsheets."""

import html
import re

import pandas as pd

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
# Links, emphasis, HTML, mathematics, directives and emoji codes, and addresses that would become links.
_MARKUP = re.compile(r"[\\`*_\[\]<>$~|#&@]|:\S|www\.|^[-+=]+$|^--", re.IGNORECASE)
# Only at the start of a line does a number begin a list.
_LIST_MARKER = re.compile(r"\d+[.)]")


def format_code_span(name: object) -> str:
    """A name as a code span, inside which Markdown means nothing."""
    text = " ".join(str(name).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"


def escape_markdown(sentence: str) -> str:
    """A sentence that may quote a user: each word that Markdown could act on becomes a code span."""
    words = sentence.split()
    return " ".join(
        format_code_span(word)
        if _MARKUP.search(word) or (index == 0 and _LIST_MARKER.fullmatch(word))
        else word
        for index, word in enumerate(words)
    )


def escape_plotly(name: object) -> str:
    """A name for a label or hover, where Plotly would otherwise act on HTML, %{...} and $...$."""
    return html.escape(str(name), quote=False).replace("$", "&#36;").replace("%", "&#37;")


def _escape_formula(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_START)
    return f"'{value}" if is_formula else value


def to_safe_csv(table: pd.DataFrame) -> bytes:
    """CSV in which no text cell is a formula, with the byte-order mark that makes Excel read UTF-8."""
    safe = table.rename(columns=_escape_formula)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].map(_escape_formula))
    return safe.to_csv(index=False).encode("utf-8-sig")
