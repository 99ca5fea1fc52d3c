"""Fit a model to a file."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from sparse_core.cli import options
from sparse_core.cli.output_files import check_outputs, write_output
from sparse_core.cli.progress import show_progress
from sparse_core.errors import InputError

Names = list[str] | None


class Rule(StrEnum):
    MIN = "min"
    ONE_SE = "1se"
    AIC = "aic"
    BIC = "bic"
    CP = "cp"


class Scheme(StrEnum):
    AUTO = "auto"
    RANDOM = "random"
    GROUPED = "grouped"
    FORWARD = "forward"


def _build_column_option(meaning: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar="COLUMN", help=meaning, show_default=False)


def _build_file_option(meaning: str) -> Any:
    return typer.Option(metavar="FILE", help=meaning, show_default=False)


def fit(
    file: Annotated[
        Path, typer.Argument(help="CSV, a workbook, or a Stata, SPSS or Parquet file.", show_default=False)
    ],
    response: Annotated[str, _build_column_option("The column to predict.")],
    lam: Annotated[float | None, typer.Option("--lambda", help="[default: chosen by --choose]")] = None,
    choose: Annotated[
        Rule | None, typer.Option(help="The rule for λ. [default: min, the cross-validation minimum]")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Add the held-out error and stability.")] = False,
    report: Annotated[Path | None, _build_file_option("Write an HTML report that opens offline.")] = None,
    script: Annotated[
        Path | None, _build_file_option("Write a Python script that reproduces the numbers.")
    ] = None,
    predict: Annotated[Path | None, _build_file_option("Predict the rows of this file.")] = None,
    output: Annotated[
        Path | None, _build_file_option("Where predictions go. [default: printed with the model]")
    ] = None,
    family: Annotated[
        str | None,
        typer.Option(help="gaussian, binomial, multinomial or poisson. [default: by the response]"),
    ] = None,
    penalty: Annotated[
        str,
        typer.Option(
            metavar="NAME[:VALUE]",
            help="lasso, elastic-net:L1_RATIO, l1/2, mcp:GAMMA, scad:GAMMA, oscar:C, total-variation:L1, "
            "group-lasso or latent-group-lasso. The value is optional.",
        ),
    ] = "lasso",
    group: Annotated[
        Names, typer.Option(metavar="A,B,…", help="Columns that form a group. Repeat it; groups may overlap.")
    ] = None,
    adaptive: Annotated[bool, typer.Option("--adaptive", help="Weight the penalty by a ridge fit.")] = False,
    relaxed: Annotated[bool, typer.Option("--relaxed", help="Undo some of the shrinkage.")] = False,
    standardize: Annotated[bool, typer.Option(help="Penalise columns of unit spread.")] = True,
    intercept: Annotated[bool, typer.Option(help="Fit an unpenalised constant.")] = True,
    folds: Annotated[int, typer.Option(min=2, max=1000, help="For cross-validation.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Deals the rows into folds.")] = 0,
    predictor: Annotated[Names, _build_column_option("Use only these predictors. Repeat it.")] = None,
    include: Annotated[
        Names, _build_column_option("Use a column that is left out by default. Repeat it.")
    ] = None,
    exclude: Annotated[Names, _build_column_option("Leave a column out. Repeat it.")] = None,
    force: Annotated[
        Names, _build_column_option("Keep a predictor in the model, unpenalised. Repeat it.")
    ] = None,
    categorical: Annotated[Names, _build_column_option("Treat numbers as categories. Repeat it.")] = None,
    numeric: Annotated[Names, _build_column_option("Treat text as numbers. Repeat it.")] = None,
    weights: Annotated[str | None, _build_column_option("Row weights.")] = None,
    offset: Annotated[
        str | None, _build_column_option("Added to the linear predictor, such as log exposure.")
    ] = None,
    fold: Annotated[
        str | None, _build_column_option("Rows with one value stay in one fold.", "--fold-column")
    ] = None,
    validation: Annotated[
        Scheme, typer.Option(help="How rows are held out. auto chooses from the data, and says why.")
    ] = Scheme.AUTO,
    time_column: Annotated[
        str | None, _build_column_option("Validate forward in the order of this column.")
    ] = None,
    gap: Annotated[
        int, typer.Option(min=0, help="Times left out between training and test rows, when going forward.")
    ] = 0,
    positive_class: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Of two classes, the one whose odds are modelled.")
    ] = None,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Drop rows with gaps instead of filling them.")
    ] = False,
    encoding: options.Encoding = None,
    separator: Annotated[str | None, typer.Option(help="comma, semicolon, tab, bar or space.")] = None,
    decimal: Annotated[str | None, typer.Option(help="point or comma.")] = None,
    header_row: Annotated[int | None, typer.Option(min=0, help="The line of names; 0 for none.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    keep_sentinels: options.KeepSentinels = False,
) -> None:
    """Fit a sparse model to a file, with λ chosen by cross-validation unless it is given."""
    from dataclasses import replace

    from sparse_core.analysis import ModelSettings, analyse, fit_at, predict_table
    from sparse_core.cli.fit_input import choose_lambda, parse_penalty
    from sparse_core.cli.fit_output import Outcome
    from sparse_core.data.dataset import default_roles, prepare
    from sparse_core.io.reading import read_table
    from sparse_core.report import html_report, reproducing_script, run_checks
    from sparse_core.text import to_safe_csv

    if lam is not None and choose:
        raise InputError("--lambda and --choose both set λ. Give one of them.")
    if output and not predict:
        raise InputError("--output is where predictions go. Name the file to predict with --predict.")
    check_outputs([file, predict], {"--report": report, "--script": script, "--output": output})
    dialect: dict[str, Any] = {"encoding": encoding, "separator": separator, "decimal": decimal}
    dialect["keep_sentinels"] = keep_sentinels
    table = read_table(file, header_row=header_row, sheet=sheet, **dialect)
    table.require(exclude or [])
    roles = default_roles(table, response)
    requested = dict.fromkeys([*(predictor or roles.predictors), *(include or ()), *(numeric or ())])
    roles = replace(
        roles,
        predictors=tuple(name for name in requested if name not in (exclude or ())),
        family=family,
        weights=weights,
        offset=offset,
        forced=tuple(force or ()),
        fold=fold,
        time=time_column,
        validation=validation.value,
        validation_gap=gap,
        positive_class=positive_class,
        drop_missing=drop_missing,
        categorical=tuple(categorical or ()),
        numeric=tuple(numeric or ()),
    )
    dataset = prepare(table, roles, file.name)
    new_rows = predict and read_table(predict, header_row=0 if header_row == 0 else None, **dialect)
    chosen_penalty = parse_penalty(penalty, group or [], dataset)
    settings = ModelSettings(chosen_penalty, standardize, intercept, folds, seed, adaptive, relaxed)

    if lam is not None and not (relaxed or check or report or script):
        with show_progress("Fitting") as progress:
            outcome = Outcome(dataset, fit_at(dataset, settings, lam, progress))
    else:
        with show_progress("Fitting and cross-validating") as progress:
            analysis = analyse(dataset, settings, progress)
            model = analysis.at(choose_lambda(analysis, choose or Rule.MIN) if lam is None else lam)
        checks = None
        if check or report:
            with show_progress("Checking the model") as progress:
                checks = run_checks(analysis, progress=progress, lam=model.lam)
        outcome = Outcome(dataset, model, analysis, checks if check else None)
        if report:
            write_output("--report", report, html_report(analysis, model, checks).encode())
        if script:
            source = reproducing_script(analysis, model.lam, interpreter=sys.executable)
            write_output("--script", script, source.encode())
    if new_rows:
        predictions = predict_table(dataset, outcome.fit, new_rows)
        if output:
            write_output("--output", output, to_safe_csv(predictions.frame))
        outcome = replace(outcome, predictions=predictions, prints_predictions=not output)
    typer.echo(outcome.as_json() if as_json else outcome.as_text())
    for path in filter(None, [report, script, output]):
        typer.echo(f"Wrote {path}", err=True)
