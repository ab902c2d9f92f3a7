"""The controls that edit a project."""
