"""Scripts that make videos, labels and features for the others."""
