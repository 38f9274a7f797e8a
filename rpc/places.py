"""Where processes listen and where data lies."""

from .codec import message

# More than this goes in a file, so that control messages never wait behind bulk data.
INLINE_BYTES = 256 << 10

# Addresses that can be listened on, but not called.
WILDCARD_HOSTS = ("", "0.0.0.0", "::")

# A cache's id, its generation and a partition. Stale blocks belong to an older generation.
BlockId = tuple[int, int, int]


@message
class Address:
    """A TCP endpoint."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@message
class Host:
    """One scratch folder of an application, on a worker or on the driver, and its server.

    A worker that loses its link to the driver comes back as a new host, with an empty folder.
    """

    id: str
    address: Address
    folder: str


@message
class Parcel:
    """Bytes of any size: in `data` when they are few, else in the file `name` of a host."""

    data: bytes | None
    name: str = ""
    # The file's length, by which a reader knows that it has all of it.
    length: int = 0
