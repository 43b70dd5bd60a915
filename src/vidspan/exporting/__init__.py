"""Exporting moments: clips, reels, editing timelines, subtitles, tables and figures."""
