"""Pure state machines: an event and the time go in, commands come out."""
