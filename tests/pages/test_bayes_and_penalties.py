import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import sparse_core as sc
from sparse_core.data.examples import load_example
from sparse_core.data.scenarios import SCENARIOS

PAGES = Path(__file__).parents[2] / "pages"
BAYES_TABS = ["Mode = LASSO", "Prior × likelihood", "Full posterior", "Check the chains"]
PENALTY_TABS = ["Compare", "Paths", "Ball and rule", "OSCAR's clusters"]
NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 31))).add_prefix("secret")
SIGNAL = NOISE.secret0 * 2 + NOISE.secret30
UPLOADS = {
    "wide": NOISE.iloc[:, :30].assign(y=SIGNAL),
    "one predictor": NOISE[["secret0"]].assign(y=SIGNAL),
    "repeated and constant columns": NOISE.iloc[:, :2].assign(copy=NOISE.secret0, flat=1.0, y=SIGNAL),
    "an exact fit": NOISE.iloc[:, :3].assign(y=NOISE.secret0),
    "no signal": NOISE.iloc[:, :4],
    "tiny units": NOISE.iloc[:, :3].assign(y=SIGNAL * 1e-9),
    "two classes": NOISE.iloc[:, :3].assign(y=np.where(SIGNAL > 0, "up", "down")),
}


def visit(page, upload=None, **address):
    app = AppTest.from_file(PAGES / f"{page}.py", default_timeout=240)
    app.query_params.update(address)
    app.run()
    if upload is not None:
        app.file_uploader[0].upload("mine.csv", upload.to_csv(index=False).encode(), "text/csv").run()
    assert not app.exception
    return app


def words(app):
    return " ".join(each.value for each in (*app.markdown, *app.caption, *app.info, *app.warning, *app.error))


def test_linked_noise_and_scale_give_the_lasso_at_the_converted_lambda():
    data, lam = load_example("diabetes"), 60**2 / (442 * 0.5)
    zeros = 10 - len(sc.fit(data.X, data.y, lam).support)
    assert f"λ = {lam:.3g}, where {zeros} of 10" in words(visit("bayes", bayes_sigma="60", bayes_phi="0.5"))


@pytest.mark.parametrize(("prior", "sticks"), [("Laplace", True), ("Gaussian", False), ("L1/2", True)])
def test_only_a_prior_with_a_corner_holds_the_mode_at_zero(prior, sticks):
    app = visit("bayes", bayes_tab=BAYES_TABS[1], bayes_prior=prior)
    assert ("sticks at exactly 0" in words(app)) == sticks


def test_beside_the_sliders_the_sampler_holds_their_noise_and_scale():
    table = visit("bayes", bayes_tab=BAYES_TABS[3], bayes_sigma="60", bayes_phi="2").dataframe[0].value
    data = load_example("diabetes")
    assert list(table["mean"][:10]) == pytest.approx(sc.bayesian_lasso(data.X, data.y, 30, 60).mean)
    assert not {"rate", "noise_sd"} & set(table["quantity"])


def test_the_mode_beside_a_learnt_rate_is_that_rates_own():
    app = visit("bayes", bayes_tab=BAYES_TABS[2], bayes_rate="Marginal likelihood", bayes_noise="true")
    sigma, rate, lam = map(
        float, re.search(r"σ = ([\d.]+) and.*rate ([\d.]+), λ = ([\d.]+)", words(app)).groups()
    )
    assert rate / np.sqrt(442) == pytest.approx(0.237, abs=0.01)
    assert lam == pytest.approx(sigma * rate / 442, rel=0.01)


def test_too_few_draws_get_a_warning():
    assert "Take more draws" in visit("bayes", bayes_tab=BAYES_TABS[2], bayes_draws="100").warning[0].value


@pytest.mark.parametrize("name", UPLOADS)
@pytest.mark.parametrize("tab", BAYES_TABS)
def test_awkward_uploads_get_a_posterior_or_a_reason_and_stay_out_of_the_address(tab, name):
    app = visit("bayes", UPLOADS[name], bayes_tab=tab, bayes_draws="250")
    assert re.search(
        "most probable|data alone|exact zeros|chains agree|Take more|needs a numeric|repeat each", words(app)
    )
    assert "secret" not in str(app.query_params)


@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_each_preset_names_its_winner(scenario):
    app = visit("penalties", pen_preset=scenario.label)
    assert f"{scenario.winner.label} has the lowest held-out error" in words(app)
    assert ("local solution" in words(app)) != scenario.rival.convex


def test_oscars_table_ties_most_of_the_blocks_and_leaves_out_the_noise():
    table = visit("penalties", pen_tab=PENALTY_TABS[3]).dataframe[0].value
    members = re.findall(r"x(\d+)", table["variables"][table["size"].idxmax()])
    assert len(members) >= 12
    assert max(map(int, members)) <= 20


def test_non_convex_penalties_are_not_offered_for_classes():
    assert visit("penalties", data="Iris").selectbox(key="pen_penalty").options == [
        "OSCAR",
        "Total variation",
    ]


@pytest.mark.parametrize("name", UPLOADS)
@pytest.mark.parametrize("tab", PENALTY_TABS)
def test_awkward_uploads_can_be_compared(tab, name):
    app = visit("penalties", UPLOADS[name], pen_tab=tab, pen_preset="Other data, or your own")
    assert not app.error
    assert re.search("lowest held-out|level line|corner on|distinct magnitudes", words(app))
