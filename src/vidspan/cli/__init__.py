"""The command line: parse, call the API, present. Commands import what they need when run."""

import os

# Otherwise NumPy's threads spin for 0.1 s after each product, on the cores that a search needs.
# It is read when NumPy is imported.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # 2 to this power, in cycles
