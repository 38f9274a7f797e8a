"""The actor runtime; the driver, master, worker, executor and block manager; task slots."""
