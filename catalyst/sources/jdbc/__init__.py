"""PostgreSQL and SQLite, behind JDBC's URLs and options, through ADBC."""
