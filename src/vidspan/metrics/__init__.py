"""The benchmarks' official protocols, in NumPy. `docs/guides/evaluation.md` states them."""
