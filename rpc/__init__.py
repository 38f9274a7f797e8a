"""Authenticated msgpack messages over TCP."""
