"""The table of settings, and sample configuration files."""

# Importing a table adds its rows.
from . import manager_table as manager_table
from . import sql_table as sql_table
