"""The default model: proposals with evidence, and one fitted scorer."""
