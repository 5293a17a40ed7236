"""Measuring and describing a model."""
