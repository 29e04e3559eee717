"""The dictionary topic model, its quality, and transitions between topics."""
