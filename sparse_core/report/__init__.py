"""What an analyst leaves with: a report to send, and a script that reproduces it."""

from sparse_core.report.checks import Checks, run_checks
from sparse_core.report.document import html_report
from sparse_core.report.script import reproducing_script

__all__ = ["Checks", "html_report", "reproducing_script", "run_checks"]
