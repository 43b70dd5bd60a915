"""Official protocols and search metrics, in NumPy. `docs/guides/evaluation.md` states them."""
