import pytest
from streamlit.testing.v1 import AppTest


def page(family):
    import streamlit as st

    from pages._ui.model import get_analysis, show_model_controls
    from pages._ui.trust import export_panel, show_trust_panel
    from tests.tables import clinic_dataset

    dataset = clinic_dataset(family)
    analysis = get_analysis(dataset, show_model_controls(dataset, "t"))
    st.session_state["settings"] = analysis.settings
    (export_panel if "export" in st.query_params else show_trust_panel)(
        analysis, analysis.at(analysis.default_lambda)
    )


def opened(family="gaussian", **address):
    app = AppTest.from_function(page, args=(family,), default_timeout=240)
    app.query_params.update({"t_folds": "2", **address})
    app.run()
    assert not app.exception and not app.error
    return app


def words(app):
    return " ".join(element.value for element in app.markdown)


@pytest.mark.parametrize(
    ("family", "view", "expected"),
    [
        ("binomial", "Error on unseen rows", "correctly"),
        ("gaussian", "Residuals", "largest residual"),
        ("multinomial", "Residuals", "most surprising"),
        ("poisson", "Residuals", "as a Poisson model expects"),
    ],
)
def test_each_check_suits_the_family(family, view, expected):
    assert expected in words(opened(family, trust_view=view))


def test_allowing_more_false_selections_widens_the_contest():
    app = opened(trust_view="Stability")
    assert "dose is stable: the first to enter" in words(app)
    assert "among the first 3 " in words(app.select_slider("trust_false").set_value(5.0).run())


def test_a_link_restores_the_model_and_the_script_follows_it():
    app = opened(export="1", t_penalty="Elastic net", t_elasticnet_l1_ratio="0.25", t_adaptive="true")
    assert "ModelSettings(sc.ElasticNet(l1_ratio=0.25), folds=2, adaptive=True)" in app.code[0].value


def test_only_what_suits_the_family_and_the_penalty_is_offered():
    app = opened("poisson", t_penalty="OSCAR", t_adaptive="true", trust_view="Residuals")
    assert "MCP" not in app.selectbox("t_penalty").options
    assert not app.session_state["settings"].adaptive
