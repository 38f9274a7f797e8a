"""Blocks, memory, spills, shuffle files, checkpoints and committed output."""
