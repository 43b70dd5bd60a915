"""Scripts that measure how often answers are right."""
