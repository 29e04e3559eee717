"""How far a work could be played, from worst to best. The steps in between are storylab's own."""

VERDICTS = (
    "not-executed",
    "started",
    "played-partly",
    "ending-with-errors",
    "played-to-ending",
)
