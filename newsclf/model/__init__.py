"""A trained model: its weights, its thresholds, and why it answers as it does."""
