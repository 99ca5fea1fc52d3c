"""The options that every fitting function takes, declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypedDict, cast

from numpy.typing import ArrayLike

from sparse_core.model.penalties import Penalty


class Options(TypedDict, total=False):
    family: str
    penalty: Penalty | None
    standardize: bool
    intercept: bool
    weights: ArrayLike | None
    offset: ArrayLike | None
    positive_class: Any


DEFAULT_OPTIONS: Options = {
    "family": "gaussian",
    "penalty": None,
    "standardize": True,
    "intercept": True,
    "weights": None,
    "offset": None,
    "positive_class": None,
}
_DOCUMENTATION = """

Other Parameters
----------------
family : {"gaussian", "binomial", "multinomial", "poisson"}
    The likelihood. Class labels may be text.
penalty : Penalty, optional
    By default `L1()`.
standardize : bool
    Penalise the coefficients of columns scaled to unit population standard deviation.
intercept : bool
    Fit an unpenalised constant.
weights : array of shape (row_count,), optional
    Relative row weights: 2 counts a row twice, and 0 excludes it.
offset : array of shape (row_count,), optional
    Added to the linear predictor, such as the logarithm of an exposure.
positive_class : label, optional
    Of two classes, the one whose odds the coefficients favour. By default the last in sorted order.
"""


def accept_fit_options[Function: Callable[..., Any]](function: Function) -> Function:
    """Replace `**options` by explicit keywords in the signature and docstring, and reject any other."""
    declared = inspect.signature(function).parameters
    parameters = [parameter for parameter in declared.values() if parameter.kind != parameter.VAR_KEYWORD]
    parameters += [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=DEFAULT_OPTIONS.get(name), annotation=kind
        )
        for name, kind in Options.__annotations__.items()
        if name not in declared
    ]
    names = [parameter.name for parameter in parameters]

    @wraps(function)
    def call_with_checked_keywords(*arguments: Any, **keywords: Any) -> Any:
        if unknown := [name for name in keywords if name not in names]:
            raise TypeError(
                f"{function.__name__}() got an unexpected keyword argument {unknown[0]!r}. "
                f"It takes {', '.join(names)}."
            )
        return function(*arguments, **keywords)

    wrapper: Any = call_with_checked_keywords
    wrapper.__signature__ = inspect.signature(function).replace(parameters=parameters)
    wrapper.__doc__ = inspect.cleandoc(function.__doc__ or "") + _DOCUMENTATION
    return cast(Function, wrapper)
