"""What mail systems expect of a filter: verdict headers, and spamd's protocol."""
