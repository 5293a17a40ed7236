"""Work on many documents, on cores or a cluster."""
