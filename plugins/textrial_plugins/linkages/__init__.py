"""The built-in linkages."""
