"""Four or more parameters: importance sampling, after tempering where that is needed."""
