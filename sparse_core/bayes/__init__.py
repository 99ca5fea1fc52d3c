"""The Bayesian reading of the LASSO."""
