"""The plots. Each view is a function from a Stage to a Figure, run in the worker."""
