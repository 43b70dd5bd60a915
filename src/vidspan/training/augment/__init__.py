"""Data augmentation, on features alone."""
