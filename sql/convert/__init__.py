"""Values on their way between Python, pandas or Arrow and the layout that the engine uses."""
