"""Embeddings of the audio track, for grounders that were trained with them."""
