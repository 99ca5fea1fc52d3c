"""Short representations of results, for a console and for a notebook."""

from abc import abstractmethod
from dataclasses import fields
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

_MAX_LISTED_ITEMS, _MAX_VALUE_LENGTH, _MAX_TABLE_ROWS = 5, 60, 20


def _abbreviate_value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, np.ndarray) or hasattr(value, "iloc"):
        return f"<{' x '.join(map(str, value.shape))} {type(value).__name__}>"
    if isinstance(value, tuple | list | dict) and len(value) > _MAX_LISTED_ITEMS:
        return f"<{len(value)} items>"
    text = repr(value)
    return text if len(text) <= _MAX_VALUE_LENGTH else f"{text[: _MAX_VALUE_LENGTH - 3]}..."


class ShortRepr:
    """A one-line repr for a dataclass that is declared with `repr=False`. Arrays appear as their shapes."""

    def _get_repr_values(self) -> dict[str, Any]:
        declared = fields(self)  # type: ignore[arg-type]
        return {field.name: getattr(self, field.name) for field in declared if field.repr}

    def __repr__(self) -> str:
        values = (f"{name}={_abbreviate_value(value)}" for name, value in self._get_repr_values().items())
        return f"{type(self).__name__}({', '.join(values)})"


class TabularRepr(ShortRepr):
    """In a notebook, the repr stands above the summary table and any notices."""

    @abstractmethod
    def summary(self) -> pd.DataFrame: ...

    def _repr_html_(self) -> str:
        table = self.summary().to_html(max_rows=_MAX_TABLE_ROWS, float_format="{:.5g}".format, na_rep="")
        notices = "".join(f"<p>{escape(notice)}</p>" for notice in getattr(self, "notices", ()))
        # Without these classes, MathJax would typeset a column name that has dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><code>{escape(repr(self))}</code></p>'
            f"{table}{notices}</div>"
        )
