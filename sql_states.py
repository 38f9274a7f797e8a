"""The SQLSTATE of each condition, as Spark reports it."""

STATES = {"TABLE_OR_VIEW_NOT_FOUND": "42P01"}
