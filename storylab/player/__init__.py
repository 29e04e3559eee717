"""Plays interactive stories and browser games, and measures their structure."""
