"""The API, by subject. The docstrings of routes are its OpenAPI description."""
