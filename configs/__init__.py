"""The table of settings, and sample configuration files."""
