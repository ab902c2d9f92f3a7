"""Hierarchies, and more than thirty parameters: Hamiltonian Monte Carlo on many chains at once."""
