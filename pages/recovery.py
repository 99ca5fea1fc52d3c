"""Page: a sparse signal recovered from too few measurements."""

import streamlit as st

from pages._ui.layout import show_input_errors, show_mathematics, show_page_header
from pages._ui.recovery import (
    choose_problem,
    show_certificate_tab,
    show_geometry_tab,
    show_lasso_tab,
    show_methods_tab,
)
from pages._ui.widgets import show_open_tab

VIEWS = {
    "Five methods": show_methods_tab,
    "Why L1 works": show_geometry_tab,
    "Certificate": show_certificate_tab,
    "LASSO as λ → 0": show_lasso_tab,
}

show_page_header("Sparse recovery", "Fewer equations than unknowns, and still the exact answer.")
with show_input_errors():
    with st.sidebar:
        chosen = choose_problem()
    show_open_tab(VIEWS, "rec_tab", chosen)

show_mathematics(r"""
With $M < N$, $y = X\beta$ has infinitely many solutions. The numbers are those of Ikeda's paper.

| Method | Problem |
|---|---|
| L0 search (1) | $\min \Vert\beta\Vert_0$ subject to $y = X\beta$, by trying every support |
| Basis pursuit (2) | $\min \Vert\beta\Vert_1$ subject to $y = X\beta$: the end of the LASSO path |
| Linear programme (3) | $\min \sum_j (u_j + w_j)$ subject to $y = X(u - w)$ and $u, w \ge 0$ |
| Matching pursuit | Add the column most correlated with the residual, refit, and repeat |
| Minimum L2 | $\min \Vert\beta\Vert_2$ subject to $y = X\beta$ |

With noise, the sparse methods ask only for $\Vert y - X\beta\Vert_2 \le \varepsilon$.

A solution $\beta$ has the least L1 norm exactly when some $v$, its **dual certificate**, has
$(X^\top v)_j = \operatorname{sign}\beta_j$ on the support and $|X^\top v|_j \le 1$ elsewhere. For then any
other solution $b$ has $\Vert b\Vert_1 \ge v^\top X b = v^\top y = \Vert\beta\Vert_1$.
""")
