"""A model's file: its format, and saving it without losing anything."""
