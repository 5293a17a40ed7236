"""Files with a record a row."""
