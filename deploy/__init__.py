"""Cluster managers: who launches an application's executors."""
