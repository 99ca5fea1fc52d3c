"""The controls and views of the page on sparse recovery."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from pages._ui.dataset import upload_table
from pages._ui.layout import download_table, show_figure, show_input_errors, show_table, show_warnings
from pages._ui.live import live_lambda, live_views
from pages._ui.runtime.cache import get_or_compute
from pages._ui.sensing import choose_ensemble
from pages._ui.widgets import bind_to_url, show_seed_input
from sparse_core.arrays import Vector
from sparse_core.data.equations import read_equations
from sparse_core.figures import recovery as figures
from sparse_core.figures.l1_ball import build_l1_ball_figure
from sparse_core.model.ensembles import SensingProblem, draw_sensing_problem
from sparse_core.sensing import explanation
from sparse_core.sensing.searches import count_supports, count_text, get_max_support_count

_METHODS = (
    "A support is a choice of which unknowns are not zero, and the L0 search tries each. Basis pursuit takes "
    "the solution of least Σ|β|, by following the LASSO path (homotopy) or by a general solver (cvxpy). "
    "Matching pursuit adds one unknown at a time. Minimum L2 takes the least Σβ²."
)


@dataclass(frozen=True)
class Chosen:
    key: Hashable
    problem: SensingProblem
    nonnegative: bool
    names: tuple[str, ...] = ()
    drawn: bool = False  # from a seed, so nothing in it is the visitor's own


def _choose_uploaded_problem() -> Chosen | None:
    st.caption("One row for each equation: a column for each unknown, and one for y.")
    if (table := upload_table("X and y", "rec_file")) is None:
        return None
    columns = list(table.frame)
    response = st.selectbox(
        "Column that holds y", columns, columns.index("y") if "y" in columns else len(columns) - 1
    )
    noise = st.number_input("Noise bound", 0.0, format="%g", help="The largest ‖y − Xβ‖₂ to accept.")
    nonnegative = st.checkbox("Require β ≥ 0", **bind_to_url("rec_positive"))
    problem, names = read_equations(table, response, noise)
    return Chosen((table.digest, response, noise, nonnegative), problem, nonnegative, names)


def _choose_random_problem() -> Chosen:
    n = st.slider("Unknowns, N", 4, 300, 60, **bind_to_url("rec_n", "The length of the signal β."))
    m = st.slider("Measurements, M", 1, n, min(24, n), **bind_to_url("rec_m", "The equations in y = Xβ."))
    k = st.slider("Non-zeros, k", 1, n, min(5, n), **bind_to_url("rec_k", "How sparse the true signal is."))
    meaning = "The length of the error in y, beside that of Xβ. The methods are told this bound."
    percent = st.slider("Noise", 0, 50, 0, format="%d%%", **bind_to_url("rec_noise", meaning))
    matrix, signal = choose_ensemble("rec")
    settings = (n, m, k, percent / 100, matrix, signal, show_seed_input("rec_seed"))
    return Chosen(settings, draw_sensing_problem(*settings), signal == "nonnegative", drawn=True)


def choose_problem() -> Chosen:
    own = st.toggle("Use my own X and y", **bind_to_url("rec_own"))
    return (own and _choose_uploaded_problem()) or _choose_random_problem()


def _get_attempts(chosen: Chosen) -> dict[str, explanation.Attempt]:
    return get_or_compute(
        "recovery",
        chosen.key,
        lambda progress: explanation.compare_methods(chosen.problem, chosen.nonnegative, progress),
        "Trying supports…",
        shared=chosen.drawn,
    )


def _describe_outcome(problem: SensingProblem, attempt: explanation.Attempt) -> str:
    given = f"{len(problem.X)} measurements of {problem.X.shape[1]} unknowns"
    if attempt.recovery is None:
        return attempt.refusal
    if attempt.error is None:
        return f"Basis pursuit explains {given} with **{len(attempt.recovery.support)} non-zero**."
    if attempt.exact:
        return f"From {given}, basis pursuit is **exact**."
    return f"From {given}, basis pursuit is **off by {100 * attempt.error:.3g}%**."


def _search_size(problem: SensingProblem) -> str:
    rows, columns = problem.X.shape
    count = count_supports(columns, explanation.get_known_sparsity(problem) or rows)
    refusal = (
        f"; its limit is {count_text(get_max_support_count(rows))}"
        if count > get_max_support_count(rows)
        else ""
    )
    return f"The L0 search faces up to **{count_text(count)}** supports{refusal}."


def show_methods_tab(chosen: Chosen) -> None:
    problem, sentence = chosen.problem, st.empty()
    sentence.markdown(_search_size(problem))
    attempts = _get_attempts(chosen)
    sentence.markdown(
        f"{_describe_outcome(problem, attempts['basis_pursuit'])} {_search_size(problem)}", help=_METHODS
    )
    # Where the truth is known, the sentence above has already given the error.
    if problem.coef is None and (recovery := attempts["basis_pursuit"].recovery):
        show_warnings(recovery.notices)
    length = problem.X.shape[1]
    show_figure(figures.build_comparison_figure(list(attempts.values()), problem.coef, length), "rec_methods")
    summary = pd.DataFrame([attempt.summary() for attempt in attempts.values()]).dropna(axis=1, how="all")
    small = st.column_config.NumberColumn(format="%.2e")
    show_table(summary, "methods", column_config={"Relative error": small, "Residual": small})
    known = {} if problem.coef is None else {"Truth": problem.coef}
    found = {each.label: each.recovery.coef for each in attempts.values() if each.recovery}
    download_table(
        pd.DataFrame({"Unknown": chosen.names or range(1, length + 1), **known, **found}),
        "recovery",
        "Download the solutions",
    )


def show_geometry_tab(_: Chosen) -> None:
    left, right = st.columns([1, 2])
    dimensions = left.radio("Unknowns", [2, 3], horizontal=True, **bind_to_url("rec_dimensions"))
    tilt = right.slider("Tilt of the line", -80, 80, 26, 2, "%d°", **bind_to_url("rec_tilt"))
    line = explanation.build_solution_line(dimensions, tilt)
    st.markdown(
        "A growing L1 ball first touches the line of solutions **at its corner, the sparse truth**. "
        "An L2 ball has no corners."
        if line.recovered
        else "This line is so steep that it cuts into the ball, which touches it first **somewhere else**: "
        "basis pursuit fails."
    )
    show_figure(build_l1_ball_figure(line), f"rec_ball_{dimensions}")


def _show_certificate(chosen: Chosen, coef: Vector, subject: str) -> None:
    certificate = explanation.find_dual_certificate(chosen.problem, coef, chosen.nonnegative)
    if certificate is None:
        st.markdown(f"No Xᵀv has the signs of {subject}, so basis pursuit **cannot** return it.")
        return
    verdict = (
        "so **no** solution has a smaller" if certificate.holds else "so **another** solution has a smaller"
    )
    st.markdown(
        f"Off the support of {subject}, Xᵀv reaches {certificate.height:.3f} against a limit of 1, "
        f"{verdict} L1 norm.",
        help="A dual certificate is a vector v that proves the L1 norm least. The support is the non-zeros.",
    )
    show_figure(
        figures.build_certificate_figure(certificate, f"Best certificate for {subject}"), f"rec_{subject}"
    )


def show_certificate_tab(chosen: Chosen) -> None:
    attempt, truth = _get_attempts(chosen)["basis_pursuit"], chosen.problem.coef
    subjects = {"the recovery": attempt.recovery.coef} if attempt.recovery else {}
    if truth is not None and not attempt.exact and not chosen.problem.noise:
        subjects["the truth"] = truth
    for column, (subject, coef) in zip(st.columns(len(subjects) or 1), subjects.items(), strict=False):
        with column, show_input_errors():
            _show_certificate(chosen, coef, subject)


def show_lasso_tab(chosen: Chosen) -> None:
    limit = get_or_compute(
        "lasso_limit",
        chosen.key,
        lambda _: explanation.compute_lasso_limit(chosen.problem, chosen.nonnegative),
    )
    live = live_lambda(
        "rec", key=chosen.key, build=lambda: figures.build_lasso_sweep(limit), scope=chosen.key
    )
    live_views(live, "limit", lambda: figures.build_lasso_views(limit), key=chosen.key)
