"""The benchmarks' official protocols, in NumPy. `docs/evaluation.md` states them."""
