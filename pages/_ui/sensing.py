"""Controls that the pages on compressed sensing share."""

from pages._ui.widgets import choose

_MATRICES = {"gaussian": "Gaussian", "bernoulli": "Random ±1", "dct": "Partial DCT", "coherent": "Coherent"}
_SIGNALS = {"signed": "Signed", "signs": "±1", "nonnegative": "Non-negative", "compressible": "Compressible"}


def choose_ensemble(prefix: str) -> tuple[str, str]:
    """The kinds of matrix and of signal."""
    matrices = (
        "How X is drawn. Partial DCT takes random rows of the cosine transform. "
        "Coherent makes neighbouring columns nearly equal, which misleads greedy methods and magnifies noise."
    )
    signals = (
        "The non-zero values. A non-negative signal is solved under β ≥ 0. "
        "A compressible one has k large values and a tail of small ones."
    )
    return (
        choose("Matrix", _MATRICES, f"{prefix}_matrix", matrices),
        choose("Signal", _SIGNALS, f"{prefix}_signal", signals),
    )
