"""General-purpose controls."""
