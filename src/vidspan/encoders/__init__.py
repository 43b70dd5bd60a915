"""Pretrained models and their runtimes."""
