"""Cuts a plan into stages, and chooses how to join."""
