"""Either model on what the encoder already knows, for raw video. `docs/models.md` explains it."""
