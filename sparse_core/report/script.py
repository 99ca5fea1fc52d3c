"""A Python script that reproduces an analysis. The user's text enters it only through `repr`."""

import sys
from dataclasses import fields
from importlib.metadata import version
from typing import Any

import sparse_core
from sparse_core.analysis import Analysis, ModelSettings
from sparse_core.cluster import DISTRIBUTION
from sparse_core.data.dataset import Dataset, default_roles
from sparse_core.selection.stability import THRESHOLD

_SCRIPT = '''\
"""Reproduce a model that was fitted with Sparsity Explorer."""

# Run this with the Python ({python_version}) in which {distribution} {version} or later is installed.
{interpreter_comment}
{imports}

escape_unencodable_output()
{data}
settings = ModelSettings({settings})
analysis = analyse(dataset, settings)
fit = analysis.at({lam!r})

print("Choices of lambda:", analysis.choices)
print(analysis.coefficients(fit).to_string(index=False))
print(dataset.validation.description)
print(run_checks(analysis, threshold={threshold!r}, tolerated={tolerated!r}, lam=fit.lam).as_text())
'''


def _format_keywords(values: dict[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in values.items()]


def _find_changed_fields(value: Any, usual: Any) -> dict[str, Any]:
    """The fields in which a dataclass differs from its usual value."""
    own = {field.name: getattr(value, field.name) for field in fields(value)}
    return {name: setting for name, setting in own.items() if setting != getattr(usual, name)}


def _build_role_lines(dataset: Dataset) -> list[str]:
    usual = default_roles(dataset.table, dataset.response)
    changes = _find_changed_fields(dataset.roles, usual)
    lines = [f"roles = default_roles(table, {dataset.response!r})"]
    chosen = set(dataset.roles.predictors)
    removed = [name for name in usual.predictors if name not in chosen]
    arguments = []
    if chosen < set(usual.predictors) and len(removed) < len(chosen):
        del changes["predictors"]
        arguments = [f"predictors=[name for name in roles.predictors if name not in {removed!r}]"]
    if arguments := arguments + _format_keywords(changes):
        lines.append(f"roles = replace(roles, {', '.join(arguments)})")
    return [*lines, "dataset = prepare(table, roles)"]


def _build_data_lines(dataset: Dataset) -> tuple[list[str], list[str]]:
    """The imports and the statements that rebuild the data set."""
    if dataset.synthetic is not None:
        statement = f"dataset = synthetic_dataset({', '.join(_format_keywords(dataset.synthetic))})"
        return ["from sparse_core.data.examples import synthetic_dataset"], [statement]
    imports = ["from sparse_core.data.dataset import default_roles, prepare"]
    if dataset.example is not None:
        imports.append("from sparse_core.data.examples import example_table")
        return imports, [f"table = example_table({dataset.example!r})", *_build_role_lines(dataset)]
    arguments = [repr(dataset.name), *_format_keywords(dataset.table.overrides)]
    return imports, [
        f"table = sc.read_table({', '.join(arguments)})",
        f"if not table.digest.startswith({dataset.table.digest[:12]!r}):",
        '    print("This file differs from the one that was analysed, so the numbers may too.")',
        *_build_role_lines(dataset),
    ]


def _build_penalty_imports(kind: type) -> list[str]:
    """A penalty that the package does not export is imported from its own module."""
    is_exported = getattr(sparse_core, kind.__name__, None) is kind
    return [] if is_exported else [f"from {kind.__module__} import {kind.__name__}"]


def _format_penalty_call(analysis: Analysis) -> str:
    penalty = analysis.settings.penalty
    given = {name: value for name, value in vars(penalty).items() if value is not None}
    arguments = []
    if given.get("groups") == tuple(analysis.dataset.column_groups.values()):
        del given["groups"]
        arguments = ["dataset.column_groups.values()"]
    prefix = "" if _build_penalty_imports(type(penalty)) else "sc."
    return f"{prefix}{type(penalty).__name__}({', '.join(arguments + _format_keywords(given))})"


def reproducing_script(
    analysis: Analysis,
    lam: float,
    threshold: float = THRESHOLD,
    tolerated: float = 1.0,
    interpreter: str | None = None,
) -> str:
    """The script reads an uploaded file by its name, from the directory in which it is run.

    `interpreter` is the path of a Python that can run it. Omit it from a script that is meant for others.
    """
    imports, data = _build_data_lines(analysis.dataset)
    uses_replace = any(line.startswith("roles = replace") for line in data)
    imports = [
        *(["from dataclasses import replace", ""] if uses_replace else []),
        "import sparse_core as sc",
        "from sparse_core.analysis import ModelSettings, analyse",
        "from sparse_core.console import escape_unencodable_output",
        *imports,
        *_build_penalty_imports(type(analysis.settings.penalty)),
        "from sparse_core.report import run_checks",
    ]
    changes = _find_changed_fields(analysis.settings, ModelSettings(analysis.settings.penalty))
    return _SCRIPT.format(
        python_version="{}.{}".format(*sys.version_info),
        distribution=DISTRIBUTION,
        version=version(DISTRIBUTION),
        interpreter_comment=f"# On the machine that wrote it, that is {interpreter!r}.\n"
        if interpreter
        else "",
        imports="\n".join(imports),
        data="\n".join(data),
        settings=", ".join([_format_penalty_call(analysis), *_format_keywords(changes)]),
        lam=float(lam),
        threshold=threshold,
        tolerated=tolerated,
    )
