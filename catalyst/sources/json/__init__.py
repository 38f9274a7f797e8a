"""JSON files and RDDs of JSON text."""
