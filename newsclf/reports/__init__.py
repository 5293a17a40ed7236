"""Results as people and programs read them: rows, terminal summaries, pictures and pages."""
