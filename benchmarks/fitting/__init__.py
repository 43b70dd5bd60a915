"""Scripts that fit shipped numbers for which there is no recipe."""
