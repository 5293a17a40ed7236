"""From text to sparse term counts: cutting words, and the terms made of them."""
