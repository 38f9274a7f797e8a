"""Finding the master again after it has gone."""

import asyncio
from collections.abc import Callable

from ..rpc.connection import HANDSHAKE_TIMEOUT_S, Connection
from ..rpc.credential import Credential
from ..rpc.places import Address

_RETRY_S = 0.25


async def reach_master(
    address: Address, credential: Credential, failed: Callable[[OSError], None]
) -> Connection:
    """Connect, however long it takes. `failed` hears of each new kind of failure, and may raise."""
    last = None
    while True:
        try:
            return await Connection.open(address, credential, HANDSHAKE_TIMEOUT_S)
        except OSError as error:
            if repr(error) != last:
                last = repr(error)
                failed(error)
        await asyncio.sleep(_RETRY_S)
