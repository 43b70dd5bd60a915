"""The default model, which picks a method for the footage: `docs/internals/auto.md`."""
