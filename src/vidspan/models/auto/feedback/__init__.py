"""Learns from a user's verdicts on a sentence, at once and with no training."""
