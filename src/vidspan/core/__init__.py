"""What every other package shares: types, span arithmetic, limits and errors."""
