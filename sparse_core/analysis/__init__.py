"""From a data set and settings to a fitted model. Pages, command line and report all come through here."""

from sparse_core.analysis.fitted import Analysis, analyse, fit_at
from sparse_core.analysis.settings import ModelSettings
from sparse_core.analysis.tables import build_coefficient_table, predict_table

__all__ = ["Analysis", "ModelSettings", "analyse", "build_coefficient_table", "fit_at", "predict_table"]
