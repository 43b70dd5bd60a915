"""Annotation, prediction and feature files, in the layouts that people have."""
