"""From text to sparse term counts: cutting words, the terms made of them, and their weights."""
