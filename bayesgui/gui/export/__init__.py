"""Figures for slides and papers, laid out afresh at their own size."""
