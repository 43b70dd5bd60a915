"""Scores vidspan and the baselines on the questions and the public sets."""
