"""What is asked: the project, its formulas, priors, noise and data."""
