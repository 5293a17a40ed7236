"""What a spam filter adds to training on text."""
