"""The versioned SQLite files."""
