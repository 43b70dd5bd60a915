"""Finding and reading subtitles."""
