"""How a question is answered: the maximum, the posterior and its summaries."""
