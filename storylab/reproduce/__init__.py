"""papermill runs over the notebooks, and the report they make."""
