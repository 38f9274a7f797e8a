"""What the statements and the methods about databases, tables and views do."""
