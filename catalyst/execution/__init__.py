"""Runs statements in tasks, with Arrow between them."""
