"""Executors as pods, through the official client."""
