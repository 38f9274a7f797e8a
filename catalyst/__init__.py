"""The query engine: parse, analyze, optimize, plan, generate and execute."""
