"""Choose λ and judge a model: splitters, cross-validation, information criteria and stability."""
