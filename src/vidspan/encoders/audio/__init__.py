"""Audio models: embeddings and transcription."""
