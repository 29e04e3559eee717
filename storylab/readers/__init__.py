"""Users' files to validated frames."""
