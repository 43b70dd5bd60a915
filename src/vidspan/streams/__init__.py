"""The searchable streams of a video (frames, audio, speech), one folder each."""
