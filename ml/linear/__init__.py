"""Models that score a row by a weighted sum of its features, and how they are fitted."""
