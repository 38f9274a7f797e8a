"""How users' Python functions are run in a query. `catalyst/routines.py` has the planner's side."""
