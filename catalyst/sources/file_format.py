"""What a format of files must offer. Listing, partition folders, splits and commits are shared."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from ...api.files.compression import is_compressed
from ...api.files.paths import InputFile
from ..context import Context
from ..expressions import Attribute, Expr
from ..types import StructType
from .file_guards import FileGuard

if TYPE_CHECKING:
    from ..execution.engine import Engine
    from .file_scan import FileScan
    from .partition_folders import Partitioning

# Compressed text is about this many times smaller.
_COMPRESSION_RATIO = 5


class FileSplit(NamedTuple):
    """The records of a file that start in a range of its bytes."""

    file: InputFile
    start: int
    end: int


class Encoding(NamedTuple):
    """How rows become one file."""

    # The end of a file's name, such as `.csv.gz`.
    suffix: str
    # What the query computes for `write`: the columns themselves, or their texts.
    values: Sequence[Expr]
    # Runs in a task, and is given batches of the values, in the physical layout.
    write: Callable[[BinaryIO, Iterator[Any]], None]


# Runs in a task. Gives batches in the physical layout, in the file's order, with a column for
# each wanted position, or with one column of anything if none is wanted.
SplitReader = Callable[[FileSplit], Iterator[Any]]


class FileFormat:
    """A format with the options of one read or write, less those that all formats share."""

    name: str
    # Whether `schema` needs no file to look at.
    has_fixed_schema = False
    # Whether two written columns may have one name.
    allows_repeated_names = False
    # Surrounds each read of a split. A job that infers a schema should use it too.
    guard = FileGuard()

    def __init__(self, context: Context, options: Mapping[str, str]) -> None:
        self.context = context
        self.options = options

    def schema(
        self, engine: "Engine", files: Sequence[InputFile], given: StructType | None
    ) -> StructType:
        """The columns that the files hold: `given`, checked, or else inferred. May run jobs."""
        raise NotImplementedError

    def is_splittable(self, file: InputFile) -> bool:
        """Whether a reader can start in the middle of a file."""
        return False

    def reader(
        self, schema: StructType, positions: Sequence[int], filters: Sequence[Expr]
    ) -> SplitReader:
        """Reads some columns of a schema. The filters are a hint; the planner applies them.

        The positions ascend. The reader raises `DamagedFileError` if it cannot decode a file.
        """
        raise NotImplementedError

    def encoding(self, columns: Sequence[Attribute]) -> Encoding:
        """How these columns are written. Raises if the format cannot hold one."""
        raise NotImplementedError

    def decoded_bytes(self, file: InputFile) -> float:
        """About how large a file's rows are."""
        return file.size * (_COMPRESSION_RATIO if is_compressed(file) else 1)

    def scan(
        self, schema: StructType, files: Sequence[InputFile], partitioning: "Partitioning"
    ) -> "FileScan":
        """What plans the reading of some files. The schema has the partition columns too."""
        from .file_scan import FileScan

        return FileScan(self, schema, files, partitioning)
