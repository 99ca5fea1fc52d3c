"""What the library raises and warns."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""


class UnboundedFitError(InputError):
    """No maximum of the unpenalised likelihood was found."""


class SeparationError(UnboundedFitError):
    """The likelihood is proved to have no maximum, so the unpenalised coefficients are infinite."""


class IdentifiabilityWarning(UserWarning):
    """A solution fits the data, but so do others that are as sparse."""


class ConvergenceWarning(UserWarning):
    """A solver stopped before it reached its tolerance."""
