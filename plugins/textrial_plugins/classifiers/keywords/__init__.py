"""Classifiers that learn from a few keywords for each category, in place of labels."""
