"""The SQLite catalogue of files and streams, with full-text search."""
