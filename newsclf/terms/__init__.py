"""From text to sparse term counts: tokenizing, and the terms made of them."""
