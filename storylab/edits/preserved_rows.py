"""The names of preserved text's rows. They stand apart so that reports need not load Numba."""

PROPER, OTHER, DIFFERENCE = "PROPN", "other tags", "PROPN less other tags"
ALL, NAMES = "all entities", "names"
KEPT, IN_CONTEXT = "kept", "in context"
