"""Files that are a document each."""
