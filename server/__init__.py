"""A server of Spark SQL over PostgreSQL's wire protocol, for existing drivers."""
