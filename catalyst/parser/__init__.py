"""From SQL text to syntax trees."""
