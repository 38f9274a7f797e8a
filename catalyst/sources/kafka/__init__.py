"""The format `kafka`, for batch queries and for streams."""
