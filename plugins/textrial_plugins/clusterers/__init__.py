"""The built-in clusterers."""
