"""Limits for counting experiments, Bayesian and frequentist."""
