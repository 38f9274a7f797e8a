"""What an application has done: its records, the model made of them, and the ways to see it."""
