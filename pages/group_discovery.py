"""Page: discover which variables form groups, from many tasks that share them."""

from pages._ui import discovery_views as views
from pages._ui.discovery_data import choose_study
from pages._ui.layout import show_mathematics, show_page_header
from pages._ui.single_response import show_single_response_view
from pages._ui.widgets import show_open_tab
from sparse_core.data.dataset import Dataset

show_page_header("Group discovery", "Variables that are large in the same tasks form a group.")
study = choose_study()

if isinstance(study, Dataset):
    show_single_response_view(study)
else:
    VIEWS = {
        "Groups": views.show_groups_view,
        "Algorithm 1, step by step": views.replay_view,
        "Error against tasks": lambda study: views.show_experiment_view(),
        "Use the groups": views.show_held_out_view,
    }
    show_open_tab(VIEWS, "gd_tab", study)

show_mathematics(r"""
Following Miyazawa, Kawahara and Washio, $K$ tasks share disjoint groups $A$, but not their coefficients:

$$y^k \sim N(X^k w^k, \sigma^2 I), \qquad w^k_A \mid u \sim N\!\left(0, \frac{I}{f(A)\,u}\right),
\qquad u \sim \text{Gamma}(1.5, 1).$$

Each group draws its own $u$ in each task, so $w_A$ is multivariate $t$: its members are uncorrelated, but
large together. A small $f$ means an important group. The **evidence** of a partition is the likelihood with
$w$ integrated out, at the best $f$. It is exact for identity or orthogonal designs, and approximated by
expectation propagation for others.

- **Algorithm 1** takes the variables in order, and puts each where it raises the evidence most.
- **Best** samples partitions from their posterior, and reports the one expected to misplace the fewest.
- **Active set** is the paper's comparator. Its groups may overlap, so its top ten are listed and not scored.
""")
