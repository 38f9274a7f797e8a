"""The table of settings, and sample configuration files."""

# Importing a table adds its rows.
from . import sql_table as sql_table
