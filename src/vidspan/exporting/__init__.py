"""Moments as files: clips, reels, editors' timelines, subtitles, tables and pictures."""
