"""Tables and figures for a paper, each with its provenance and signature."""

import lazy_loader

# A table need not wait for matplotlib and seaborn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
