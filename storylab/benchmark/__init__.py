"""Narrative-design tasks, blinded raters and the leaderboard."""
