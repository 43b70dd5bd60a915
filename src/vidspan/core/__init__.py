"""Shared types, span arithmetic, limits and errors."""
