"""Runs either model on raw video, from encoder similarities. See `docs/reference/models.md`."""
