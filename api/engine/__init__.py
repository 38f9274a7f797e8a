"""How an RDD is described to the scheduler, and computed in a slot."""
