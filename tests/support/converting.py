"""Converts models in the test's process, which has PyTorch imported already."""

import warnings
from importlib import import_module


def convert_here(module, source, target):
    """In place of `run_converter`, for models that can be converted."""
    with warnings.catch_warnings(action="ignore"):  # those of tracing
        import_module(module).convert(source, target)
    return ""
