"""Annotation, prediction and feature files, in their common formats."""
