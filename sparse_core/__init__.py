"""Sparse modelling: the LASSO and its relatives, compressed sensing, and group discovery."""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi. Loading them on demand keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
