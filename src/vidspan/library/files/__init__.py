"""Finding video files, and recognising them when they move."""
