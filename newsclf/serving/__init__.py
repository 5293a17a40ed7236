"""A model that answers other programs."""
