"""Resampling, intervals and the checks that every analysis makes of its frame."""
