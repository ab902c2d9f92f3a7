"""The window. It shows results and edits projects, and computes no statistics."""
