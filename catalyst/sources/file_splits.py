"""Cuts files into the partitions of a scan, or of a job that infers a schema."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...api.files.paths import InputFile
from ...api.rdd import RDD
from ...configs.sql_table import MAX_PARTITION_BYTES
from ...configs.units import MIB
from .file_format import FileFormat, FileSplit

if TYPE_CHECKING:
    from ..execution.engine import Engine
    from ..physical.exchanges import Exchanges

_DEFAULT_MAX_BYTES = 128 * MIB
# Opening a file takes about as long as decoding this much.
_OPEN_COST_BYTES = 32 * 1024
# Less than this, once decoded, is not worth a task of its own.
_MIN_TASK_BYTES = 4 * MIB


def split_rdd(
    engine: "Engine", file_format: FileFormat, files: Sequence[InputFile]
) -> RDD[FileSplit]:
    """The splits of the files that are not empty, in order, and partitioned as a scan would be."""
    partitions = cut_files(engine.exchanges(file_format.context), file_format, files) or [[]]
    return RDD(engine.context, engine.context._session.collection(partitions, "files"))


def cut_files(
    exchanges: "Exchanges", file_format: FileFormat, files: Sequence[InputFile]
) -> list[list[FileSplit]]:
    """Partitions of about one size. A reader uses one core, so all cores get as many."""
    files = [file for file in files if file.size]
    size = sum(file.size for file in files)
    if max_bytes := exchanges.settings.get(MAX_PARTITION_BYTES):
        return _cut(file_format, files, math.ceil(size / max_bytes), 0)
    opening = _OPEN_COST_BYTES * len(files)
    worthwhile = int((sum(map(file_format.decoded_bytes, files)) + opening) // _MIN_TASK_BYTES)
    cores = exchanges.stages.cores
    waves = math.ceil((size + opening) / _DEFAULT_MAX_BYTES / cores)
    return _cut(file_format, files, max(min(cores * waves, worthwhile), 1), _OPEN_COST_BYTES)


def _cut(
    file_format: FileFormat, files: Sequence[InputFile], count: int, open_cost: int
) -> list[list[FileSplit]]:
    """Lays the files end to end, and cuts that line into `count` equal shares."""
    share = math.ceil(sum(file.size + open_cost for file in files) / max(count, 1))
    partitions: dict[int, list[FileSplit]] = {}
    place = 0
    for file in files:
        place += open_cost
        cuts: list[int] = []
        if file_format.is_splittable(file):
            sliver = share // 16
            cuts = [at for at in range(-place % share, file.size - sliver, share) if at > sliver]
        for start, end in zip([0, *cuts], [*cuts, file.size], strict=True):
            number = (place + (start + end) // 2) // share
            partitions.setdefault(number, []).append(FileSplit(file, start, end))
        place += file.size
    return list(partitions.values())
