"""The format `jdbc`."""

from .reading import read_table
from .writing import write_table


class JdbcProvider:
    read = staticmethod(read_table)
    write = staticmethod(write_table)


provider = JdbcProvider()
