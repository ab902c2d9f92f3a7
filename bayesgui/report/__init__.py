"""A result as words, numbers and tables."""
