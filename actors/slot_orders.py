"""What an executor tells its template. An order has a fixed size, to go with a descriptor."""

import enum
import struct

# The order, and the number of a slot.
ORDER = struct.Struct("<BQ")


class Order(enum.IntEnum):
    FORK = enum.auto()
    INTERRUPT = enum.auto()
    KILL = enum.auto()
