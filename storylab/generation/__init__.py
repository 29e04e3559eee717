"""Context packing, and the models that suggest scene entries."""
