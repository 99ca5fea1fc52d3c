"""One solution as a bound, as a penalty and as a quadratic programme; and the check against cvxpy."""

import streamlit as st

from pages._ui.layout import show_input_errors
from pages._ui.live import Live, move_to
from pages._ui.runtime.cache import get_or_compute
from sparse_core.analysis import Analysis
from sparse_core.analysis.wording import format_number
from sparse_core.model.penalties import L1
from sparse_core.regression.views import check_with_cvxpy, to_paper_lambda


def show_cvxpy_check(analysis: Analysis, lam: float) -> None:
    data = analysis.dataset
    if not analysis.settings.penalty.convex:
        st.markdown("This penalty is not convex, so cvxpy cannot state the problem.")
        return
    if st.button(
        "Check with cvxpy", type="primary", help="Solve again at this λ with a general-purpose solver."
    ):
        st.session_state["_checked"] = (analysis.key, lam)
    if st.session_state.get("_checked") != (analysis.key, lam):
        return
    with show_input_errors():
        check = get_or_compute(
            "cvxpy",
            (analysis.key, lam),
            lambda _: check_with_cvxpy(data.X, data.y, lam, **analysis.options),
            "cvxpy is solving…",
        )
        with st.container(horizontal=True):
            st.metric("Largest difference in a coefficient", f"{check.difference:.1e}", border=True)
            st.metric("Difference in the objective", f"{check.objective_difference:.1e}", border=True)
            st.metric("This library", f"{format_number(1000 * check.our_seconds, 3)} ms", border=True)
            st.metric("cvxpy", f"{format_number(1000 * check.cvxpy_seconds, 3)} ms", border=True)
        st.caption(f"cvxpy solved {check.formulation}.")


def _show_formula(problem: str, condition: str) -> None:
    st.latex(rf"\begin{{gathered}}{problem}\\{condition}\end{{gathered}}")


def _show_bound(analysis: Analysis, live: Live) -> None:
    st.markdown("**A bound** · the paper's (5)")
    _show_formula(r"\min_\beta\ \lVert y-X\beta\rVert^2", r"\text{subject to }\lVert\beta\rVert_1\le t")
    st.session_state["_bound"] = live.state.l1_norm
    st.number_input(
        "Bound t",
        min_value=0.0,
        format="%.6g",
        key="_bound",
        on_change=lambda: move_to(live, analysis.path.at_bound(st.session_state["_bound"]).lam),
        help="Type a bound, and λ moves to the value that gives the same solution.",
    )


def _show_penalty(analysis: Analysis, live: Live) -> None:
    rows = analysis.dataset.rows_used
    st.markdown("**A penalty** · the paper's (7)")
    _show_formula(r"\min_\beta\ \lVert y-X\beta\rVert^2+\lambda_p\lVert\beta\rVert_1", r"\lambda_p=2n\lambda")
    st.session_state["_paper_lambda"] = to_paper_lambda(live.lam, rows)
    st.number_input(
        "The paper's λₚ",
        min_value=0.0,
        format="%.6g",
        key="_paper_lambda",
        on_change=lambda: move_to(live, st.session_state["_paper_lambda"] / to_paper_lambda(1.0, rows)),
        help="The paper sums the squared errors, where this page takes half of their mean.",
    )


def _show_programme(analysis: Analysis) -> None:
    st.markdown("**A quadratic programme** · the paper's (8)")
    _show_formula(
        r"\min_{u\ge0}\ \tfrac12u^\top Hu+c^\top u", r"u=(\beta^+,\beta^-),\quad\beta=\beta^+-\beta^-"
    )
    unknowns = 2 * len(analysis.dataset.names)
    st.markdown(
        f"Splitting β by sign removes the absolute values, and leaves {unknowns:,} unknowns for any solver."
    )


def show_three_views_panel(analysis: Analysis, live: Live) -> None:
    if analysis.path.is_exact and analysis.path.penalty == L1():
        bound, penalty, programme = st.columns(3, border=True)
        with bound:
            _show_bound(analysis, live)
        with penalty:
            _show_penalty(analysis, live)
        with programme:
            _show_programme(analysis)
    else:
        st.markdown("The paper's three views are of the Gaussian LASSO without penalty weights.")
    show_cvxpy_check(analysis, live.lam)
