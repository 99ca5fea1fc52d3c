"""The response, and the family that suits it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparse_core.arrays import Indices
from sparse_core.data.matching import normalise_level
from sparse_core.data.roles import MAX_CLASSES, Roles
from sparse_core.errors import InputError
from sparse_core.messages import format_list, on_lines, quote_name
from sparse_core.model.families import FAMILIES


def _check_classes(name: str, classes: list[Any], family: str) -> None:
    if len(classes) == 1:
        raise InputError(
            f"The response {name} has a single class, {quote_name(classes[0])}. Choose one with at least two."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"The response {name} has {len(classes):,} different values, and a model can tell apart at most "
            f"{MAX_CLASSES} classes. Choose another response or family."
        )
    if family == "binomial" and len(classes) > 2:
        raise InputError(
            f"The logistic family needs two classes, but {name} has {len(classes)}. "
            "Choose the multinomial family."
        )


def encode_response(column: pd.Series, roles: Roles, lines: Indices) -> tuple[NDArray[Any], str, list[str]]:
    """The values (class labels stay as they are), the family, and notices.

    Text or two values mean classification. Nothing in the values proves them counts, so Poisson is a choice.
    """
    name = quote_name(roles.response)
    if column.dtype.kind == "M":
        raise InputError(f"The response {name} holds dates. Choose a column of numbers or of classes.")
    if roles.family not in (None, *FAMILIES):
        raise InputError(
            f"There is no family named {quote_name(roles.family)}. Choose from {format_list(FAMILIES)}."
        )
    is_text, distinct = column.dtype.kind not in "iuf", column.nunique()
    has_classes = is_text or roles.response in roles.categorical
    family = roles.family or ("binomial" if distinct == 2 else "multinomial" if has_classes else "gaussian")
    is_whole = not is_text and bool(((column % 1 == 0) & (column.abs() < 2**53)).all())

    if FAMILIES[family].classifies:
        labels = column.astype("str" if is_text else int if is_whole else float)
        classes = sorted(labels.unique())
        _check_classes(name, classes, family)
        chosen = (
            f"The response {name} has the classes "
            f"{format_list(classes, quote_name)}, so the model is {family}."
        )
        return labels.to_numpy(str if is_text else None), family, [] if roles.family else [chosen]
    if is_text:
        raise InputError(
            f"The {family} family needs numbers, but {name} holds text such as {quote_name(column.iloc[0])}. "
            "Choose a classification family or another response."
        )
    notices = [f"The response {name} is constant, so there is nothing to predict."] if distinct == 1 else []
    if family == "poisson":
        if (column < 0).any():
            raise InputError(
                f"Counts cannot be negative, but {name} is on {on_lines(lines[column < 0])}. "
                "Correct it, or choose the Gaussian family."
            )
        if not is_whole:
            notices.append(
                f"The response {name} has fractions, although the Poisson family is meant for counts."
            )
    return column.to_numpy(float), family, notices


def choose_positive_class(y: NDArray[Any], family: str, roles: Roles) -> Any:
    """The label in `y` that `roles` name; by default the one that means yes, or else the last in order."""
    requested, name = roles.positive_class, quote_name(roles.response)
    if family != "binomial":
        if requested is not None:
            raise InputError(
                f"The positive class {quote_name(requested)} needs the binomial family, "
                f"but {name} is fitted as "
                f"{family}. Leave the positive class out."
            )
        return None
    classes = np.unique(y).tolist()
    key = normalise_level("yes" if requested is None else str(requested))
    exact = [label for label in classes if str(label) == requested]
    matches = exact or [label for label in classes if normalise_level(str(label)) == key]
    if requested is not None and len(matches) != 1:
        raise InputError(
            f"The positive class {quote_name(requested)} is not a class of {name}. "
            f"Choose {quote_name(classes[0])} or {quote_name(classes[1])}."
        )
    return (matches or classes)[-1]
