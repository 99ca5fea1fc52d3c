"""Each lesson is opened as its links open it, and its words are held to what the page then computes."""

from collections import Counter
from html import escape
from urllib.parse import urlencode

import numpy as np
import pytest
from pytest import approx

from app import TITLES
from pages.lessons.course import COURSE, LESSONS, REPRODUCTIONS
from pages.lessons.readings import Readings
from sparse_core.data.examples import example_table
from sparse_core.figures.home import OBSERVED, TRUE_COEF, WAVES
from sparse_core.figures.overlap import GROUPS
from sparse_core.model.ensembles import draw_sensing_problem
from sparse_core.sensing.denoising import denoise_tv
from tests.pages.visits import visit

CLAIMS = {}


def claim(answer):
    """Register the check of the lesson that the function is named for, with the choice that it proves."""

    def register(check):
        CLAIMS[check.__name__.replace("_", "-")] = (answer, check)
        return check

    return register


def card(app):
    (body,) = (each.proto.body for each in app.sidebar.get("html") if "course-card" in each.proto.body)
    return body


def kept(page, fit):
    return {page["data"].names[index] for index in fit.support}


@claim("Closer to the truth")
def less_is_more(before, after):
    assert before["home_state"].kept == 200
    assert WAVES @ before["home_state"].coef == approx(OBSERVED)
    assert after["home_state"].kept < 40
    assert after["home_state"].error < before["home_state"].error / 2


@claim("They shrink")
def too_sparse(before, after):
    coef = after["home_state"].coef
    alive = coef != 0
    assert alive.sum() > 1
    assert abs(before["home_state"].coef[alive]) - abs(coef[alive]) == approx(12 - 2)
    assert all(abs(coef[alive]) < abs(TRUE_COEF[alive]) / 2)


@claim("More than 7")
def design_matrix(before, after):
    data = after["data"]
    assert len(data.roles.predictors) == 7 < data.X.shape[1]
    assert list(data.table.kinds.values()).count("text") == 3
    assert len(data.column_groups["species"]) == data.table.frame["species"].nunique() - 1


@claim("No, chance overtakes some")
def wide_data(before, after):
    def true_among(page, count):
        data = page["data"]
        sizes = [abs(np.corrcoef(column, data.y)[0, 1]) for column in data.X.T]
        return np.count_nonzero(data.truth[np.argsort(sizes)[-count:]])

    assert len(before["data"].y) == 1000
    assert true_among(before, 5) == 5 == np.count_nonzero(after["data"].truth)
    assert after["data"].X.shape == (40, 1000)
    assert 1 < true_among(after, 10) == after["true_in_ranking"] < 5


@claim("Exact")
def basis_pursuit(before, after):
    assert [after.state[key] for key in ("rec_m", "rec_n", "rec_k")] == [24, 60, 5]
    assert before["recovery"]["basis_pursuit"].error > 0.1
    assert all(after["recovery"][method].error < 1e-10 for method in ("basis_pursuit", "lp", "l0"))
    assert after["recovery"]["l2"].error > 0.5


@claim("Another solution")
def not_sparse_enough(before, after):
    truth = draw_sensing_problem(60, 24, 14, 0.0, "gaussian", "signed", 0).coef
    attempt = after["recovery"]["basis_pursuit"]
    assert before["recovery"]["basis_pursuit"].exact
    assert attempt.recovery.error(truth) == attempt.error > 0.1
    assert attempt.recovery.residual < 1e-9
    assert abs(attempt.recovery.coef).sum() < abs(truth).sum()


@claim("Almost none")
def sharp_edge(before, after):
    assert after.state["ph_delta"] == 0.5
    assert before["cell"]["success"] >= 0.9
    assert after["cell"]["success"] <= 0.15
    assert after["cell"]["edge"] == approx(after["cell"]["theory"], abs=0.04)


@claim("Up: more is recovered")
def known_signs(before, after):
    assert after["cell"]["edge"] > before["cell"]["edge"] + 0.1
    assert after["cell"]["edge"] == approx(after["cell"]["theory"], abs=0.04)


@claim("As good as the original")
def few_frequencies(before, after):
    assert after.state["im_lines"] == 22
    assert after["image"].mask.mean() < 0.1
    assert max(before["image"].psnr, after["image"].naive_psnr) < 20
    assert after["image"].psnr > 50


@claim("The gain is lost")
def right_basis(before, after):
    assert np.array_equal(before["image"].mask, after["image"].mask)
    assert after["image"].psnr < after["image"].naive_psnr + 1 < before["image"].psnr - 20


@claim("Most become exactly 0")
def selection(before, after):
    assert before["lasso"]["variables"] == 10
    assert 1 < after["lasso"]["variables"] < 5
    assert after["analysis"].path.at_bound(after["lasso"]["‖β‖₁"]).lam == approx(20)


@claim("Fewer")
def leaving(before, after):
    assert before["lasso"]["variables"] == 10
    assert kept(before, before["lasso_state"]) - kept(after, after["lasso_state"]) == {"hdl"}


@claim("It grows fourfold")
def noise_sets_lambda(before, after):
    assert after["bayes_state"].lam == approx(4 * before["bayes_state"].lam)
    assert after["bayes"]["paper's λ = 2σ²/φ"] == approx(2 * 100**2 / 2)
    assert 1 < after["bayes"]["variables"] < before["bayes"]["variables"]


@claim("None")
def only_the_peak(before, after):
    assert after["posterior"]["mode_zeros"] == 10 - before["bayes"]["variables"] >= 3
    assert after["posterior"]["mean_zeros"] == 0


@claim("Above 90%")
def logistic(before, after):
    assert (after["data"].family, len(after["data"].names)) == ("binomial", 30)
    assert 1 < after["lasso"]["variables"] <= 5 < before["lasso"]["variables"]
    assert after["lasso"]["held-out accuracy"] > 0.9


@claim("Forgetting")
def forgetting(before, after):
    pair = after["fg_state"]
    assert (after["forgetting"].relevant, len(after["forgetting"].names)) == (4, 10)
    assert list(pair.forgetting.inputs) == [0, 1, 2, 3]
    assert pair.decay.connections == pair.decay.shape.connections > 3 * pair.forgetting.connections


@claim("a and b")
def exclusive_or(before, after):
    assert list(after["fg_state"].forgetting.inputs) == [0, 1]
    assert after["fg_state"].forgetting.score > 0.95


@claim("Clearly better")
def lost_phase(before, after):
    assert after.state["pr_photons"] == 1000
    assert before["retrieval"].sparse.error > 0.6
    assert after["retrieval"].sparse.error < 0.75 * after["retrieval"].hio.error


@claim("It all but closes")
def many_photons(before, after):
    assert before["retrieval"].hio.error - before["retrieval"].sparse.error > 0.15
    assert max(after["retrieval"].hio.error, after["retrieval"].sparse.error) < 0.05


@claim("Flat, with one jump")
def total_variation(before, after):
    nile = example_table("nile").frame
    steps = np.diff(denoise_tv(nile["volume"].to_numpy(float), 1000.0))
    assert len(steps) == 99
    assert list(nile["year"][:-1][steps < 0]) == [1898]
    assert after["signal"]["change points"] == 1 < before["signal"]["change points"]


@claim("MCP")
def less_shrinkage(before, after):
    distance = "distance from the truth"
    assert before["board"]["LASSO"][distance] < before["board"]["MCP"][distance]
    assert after["board"]["LASSO"][distance] > after["board"]["MCP"][distance]
    assert after["board"]["LASSO"]["false"] > max(after["board"]["MCP"]["false"], 1)


@claim("They tie at one size")
def oscar(before, after):
    assert before["oscar"]["magnitudes"] == before["oscar"]["variables"]
    assert 1 < after["oscar"]["magnitudes"] <= after["oscar"]["variables"] / 2


@claim("Both")
def groups(before, after):
    species, pair = {"species=Gentoo", "species=Chinstrap"}, after["group_state"]
    assert not species & kept(before, before["group_state"].grouped)
    assert species & kept(after, pair.lasso) == {"species=Gentoo"}
    assert species <= kept(after, pair.grouped)


@claim("They go with C")
def overlap(before, after):
    assert before["overlap"]["survive the group lasso"] == 7
    assert set(after["overlap_state"].fits[0].support) == set(range(7)) - set(GROUPS["C"])


@claim("6: all of A and B")
def latent(before, after):
    assert before["overlap"]["survive the latent group lasso"] == 0
    assert set(after["overlap_state"].fits[1].support) == {*GROUPS["A"], *GROUPS["B"]}
    assert after["overlap"]["survive the latent group lasso"] == 6


@claim("Yes, all groups are found")
def many_tasks(before, after):
    assert after.state["gd_tasks"] == 1000
    assert before["misplaced"]["best"] > 0 == after["misplaced"]["best"]
    assert list(after["gd_best"].f) == approx([0.2, 0.5, 1], rel=0.15)


@claim("Start a group of its own")
def greedy(before, after):
    step = after["gd_greedy"].steps[4]
    assert (step.groups, step.choice) == (((0, 1, 2, 3),), 0)
    assert after["fifth_step_gain"] == approx(step.scores[1] - step.scores[0])


@claim("No")
def weak_groups(before, after):
    assert before["misplaced"]["greedy"] == 0 < after["misplaced"]["greedy"]
    assert after["gd_best"].cannot_tell


@pytest.mark.parametrize("lesson", COURSE, ids=lambda lesson: f"{lesson.page}-{lesson.name}")
def test_a_lesson_says_what_its_page_shows(lesson):
    answer, check = CLAIMS[lesson.name]
    assert lesson.choices[lesson.answer - 1] == answer
    asked, answered = visit(lesson.link()), visit(lesson.link(lesson.answer))
    for app, guess in ((asked, None), (answered, lesson.answer)):
        assert not app.error
        # A page drops from the address any value that it cannot use.
        assert dict(app.query_params) == lesson.parameters(guess)
    assert escape(lesson.question) in card(asked)
    assert "✓ Right" in card(answered)
    assert escape(lesson.explanation.format_map(Readings(answered.session_state))) in card(answered)
    check(Readings(asked.session_state), Readings(answered.session_state))


def test_every_page_has_two_or_three_lessons():
    counts = Counter(lesson.page for lesson in COURSE)
    assert set(counts) == set(TITLES)
    assert set(counts.values()) <= {2, 3}


def test_the_course_follows_the_papers_sections_in_order():
    sections = [lesson.source.split(",")[0] for lesson in COURSE if "§" in lesson.source]
    assert sections == sorted(sections)
    assert (sections[0], sections[-1]) == ("Ikeda §1", "Miyazawa §5–6")


def test_a_wrong_guess_is_corrected():
    assert "✗ The answer is: Closer to the truth." in card(visit(LESSONS["less-is-more"].link(1)))


def test_nothing_is_explained_from_other_settings_than_the_lessons():
    body = card(visit("./?lesson=less-is-more&guess=2&home_lambda=15"))
    assert "course-explanation" not in body
    assert "The controls differ" in body


@pytest.mark.parametrize("guess", ["0", "3", "-1", "x", "9" * 5000])
def test_a_malformed_guess_leaves_the_question_open(guess):
    assert "course-choice" in card(visit(f"./?lesson=less-is-more&home_lambda=0&guess={guess}"))


@pytest.mark.parametrize("name", ["unknown", "oscar"])
def test_a_lesson_that_is_not_this_pages_is_ignored(name):
    assert "Try this" in card(visit(f"./data?lesson={name}&guess=1"))


@pytest.mark.parametrize(
    "link", [link for links in REPRODUCTIONS.values() for link in links.values() if "?" in link]
)
def test_a_route_to_a_papers_result_names_a_view_that_exists(link):
    assert urlencode(visit(link).query_params) == link.partition("?")[2]
