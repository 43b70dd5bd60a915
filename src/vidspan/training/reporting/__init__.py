"""Predictions, calibration, comparisons and plots of a trained model."""
