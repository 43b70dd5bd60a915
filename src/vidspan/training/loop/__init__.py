"""The Lightning training loop."""
