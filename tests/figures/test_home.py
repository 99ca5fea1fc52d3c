import subprocess
import sys
from pathlib import Path

import pytest

import sparse_core as sc
from sparse_core.figures.home import OBSERVED, SAMPLES, WAVES, Estimate


@pytest.mark.parametrize("lam", [0.3, 2.0, 12.0])
def test_the_demonstration_is_the_lasso(lam):
    fit = sc.fit(WAVES, OBSERVED, lam / SAMPLES, standardize=False, intercept=False)
    assert Estimate.at(lam).coef == pytest.approx(fit.coef, abs=1e-8)


def test_home_needs_no_compiled_code():
    script = "import sys, app, pages._ui.live, sparse_core.figures.home; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)
