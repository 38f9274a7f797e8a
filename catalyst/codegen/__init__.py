"""From plans to DuckDB statements."""
