"""What every layer shares: documents, labels, settings, errors and wording."""
