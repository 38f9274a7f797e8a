"""From syntax trees to typed plans, with Spark's names, types and errors."""
