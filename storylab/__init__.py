"""Evaluate story generators from author edits and ratings, with uncertainty."""

import lazy_loader

__version__ = "0.1.0"

# Names load on first use, so that importing storylab does not import pandas or Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
