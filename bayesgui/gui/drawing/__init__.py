"""Painting a Figure with QPainter: the same code serves the screen and every export."""
