"""What a stream remembers between batches, and the operators that use it."""
