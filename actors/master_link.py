"""Finding a master that has not started yet, or has gone."""

import asyncio
import os
from collections.abc import Callable

from ..rpc.connection import HANDSHAKE_TIMEOUT_S, Connection, open_streams
from ..rpc.credential import Credential
from ..rpc.places import Address

_RETRY_S = 0.25


async def wait_for_credential(path: str, master: Address) -> None:
    """Return when the file exists, or when the master is up and so will not create it."""
    while not os.path.exists(path):
        try:
            async with asyncio.timeout(HANDSHAKE_TIMEOUT_S):
                _, writer = await open_streams(master)
        except OSError:
            await asyncio.sleep(_RETRY_S)
        else:
            writer.transport.abort()
            return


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
