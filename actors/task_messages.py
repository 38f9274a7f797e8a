"""What drivers, executors, block managers and slots say to each other."""

from ..rpc.codec import message
from ..rpc.places import Address, BlockId, Host, Parcel
from ..scheduler.outcomes import Outcome


@message
class Peer:
    """An executor, and where its block manager listens."""

    executor: str
    host: str
    address: Address


@message
class RegisterExecutor:
    peer: Peer
    cores: int
    memory_bytes: int
    storage_bytes: int


@message
class StageCode:
    """One attempt of a stage. It is sent once to an executor, ahead of its first task there."""

    stage: int
    attempt: int
    code: Parcel
    properties: dict[str, str]
    hosts: tuple[Host, ...]
    # By shuffle, two 64-bit integers for each map output: an index into `hosts`, or -1 if
    # the output is missing, and the id of the task that wrote it.
    map_outputs: dict[int, bytes]
    generations: dict[int, int]
    # Candidates for replicas. Empty if nothing is cached.
    peers: tuple[Peer, ...]


@message
class RunTask:
    task_id: int
    stage: int
    partition: int
    attempt: int
    cores: int
    blocks: tuple[tuple[BlockId, tuple[Peer, ...]], ...]
    # In a barrier stage, the worker of each task.
    gang: tuple[Address, ...]


@message
class CancelTask:
    task_id: int


@message
class TaskReport:
    task_id: int
    outcome: Outcome


@message
class ForgetStage:
    stage: int


@message
class ForgetBroadcast:
    name: str


@message
class AtBarrier:
    task_id: int
    text: str


@message
class BarrierOpen:
    task_id: int
    texts: tuple[str, ...]


@message
class WantMemory:
    task_id: int
    cores: int
    total: int


@message
class MemoryGranted:
    total: int


@message
class BlockFacts:
    """What a block manager is told with a new block, and passes on to the driver."""

    block: BlockId
    size: int
    checksum: int
    use_memory: bool
    use_disk: bool
    # What computing the block added to accumulators. It counts if and when the block is kept.
    updates: bytes


@message
class StoreBlock:
    """From a slot: its file at `path` holds a whole partition."""

    facts: BlockFacts
    path: str


@message
class CopyBlock:
    """From another executor's slot: keep a replica of a block that `source` holds."""

    facts: BlockFacts
    source: Address


@message
class BlockKept:
    """The checksum of the version that the block manager holds, or None if it holds none."""

    checksum: int | None


@message
class OpenBlock:
    block: BlockId


@message
class ReadBlock:
    handle: int


@message
class BlockData:
    """The next bytes of a block of `size` bytes. The handle is None if there is no such block."""

    handle: int | None
    size: int = 0
    data: bytes = b""


@message
class BlockWritten:
    """From the holder: a block that it has reported is on its disk, and not in memory."""

    block: BlockId


@message
class BlockGone:
    """From the holder, or from a task that could not get the block there."""

    block: BlockId
    holder: str


@message
class DiscardBlocks:
    blocks: tuple[BlockId, ...]


@message
class TemplateReady:
    """Slots can be forked."""


@message
class SlotForked:
    slot: int
    pid: int


@message
class SlotExited:
    slot: int
    # An exit code, or a negated signal.
    status: int
