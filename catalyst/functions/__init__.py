"""Every SQL function and operator: its types, its name in a result, and its DuckDB form."""
