"""The text of one file as UTF-8, and the errors that point into it."""

import functools
import io
from collections.abc import Iterator
from typing import NamedTuple

from ....api.files.compression import is_compressed, open_decompressed
from ....api.files.lines import line_blocks
from ....api.files.paths import InputFile
from ....errors import UnreadableInputError
from ...errors import unsupported
from .options import Reading

BLOCK_BYTES = 4 << 20
# Arrow's strings have 32-bit offsets.
MAX_RECORD_BYTES = 512 << 20


def malformed(place: str, problem: str) -> UnreadableInputError:
    """The error for input that cannot be read as it was asked to be."""
    return UnreadableInputError(
        "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", f"{place}: {problem}"
    )


@functools.cache
def _extends_ascii(encoding: str) -> bool:
    return b"\r\n,;".decode(encoding, "replace") == "\r\n,;"


class FileText(NamedTuple):
    file: InputFile
    options: Reading

    @property
    def is_splittable(self) -> bool:
        """Whether a reader can find the start of a record in the middle."""
        dialect = self.options.dialect
        has_plain_lines = dialect.line_end == "\r\n" or len(dialect.line_end or "") < 2
        is_seekable = _extends_ascii(self._encoding) and not is_compressed(self.file)
        return has_plain_lines and is_seekable and not dialect.multi_line

    def lines(self, start: int, end: int, block_bytes: int = BLOCK_BYTES) -> Iterator[bytes]:
        """Blocks of the lines that belong to a range of the file's bytes."""
        try:
            if not _extends_ascii(self._encoding):
                yield from self._wide_lines(block_bytes)
                return
            for block in self._raw_lines(start, end, block_bytes):
                if len(block) > MAX_RECORD_BYTES:
                    problem = f"a line is longer than {MAX_RECORD_BYTES >> 20} MiB. Check lineSep."
                    raise malformed(self.file.path, problem)
                yield block if block.isascii() else self._decoded(block).encode()
        except UnicodeError as error:
            raise self.undecodable(error) from None

    def undecodable(self, error: UnicodeError | None = None) -> UnreadableInputError:
        """The error for a file in another encoding."""
        near = ""
        if isinstance(error, UnicodeDecodeError):
            near = f" near {error.object[max(error.start - 30, 0) : error.end + 30]!r}"
        return UnreadableInputError(
            "MALFORMED_CHARACTER_CODING",
            f"{self.file.path} is not {self._encoding.upper()}{near}. Name its encoding with the "
            'option encoding, such as "windows-1252" or "UTF-16".',
        )

    def place(self, start: int, offset: int, lines_after: int = 0) -> str:
        """Names the line that is `offset` bytes into `lines(start, ...)`, or one after it."""
        count = sum(map(self._line_ends, self._raw_lines(0, start, BLOCK_BYTES))) if start else 0
        for block in self.lines(start, self.file.size):
            count += self._line_ends(block[:offset])
            if (offset := offset - len(block)) <= 0:
                break
        return f"{self.file.path}, line {count + lines_after + 1}"

    @property
    def _encoding(self) -> str:
        return self.options.encoding or "utf-8"

    @property
    def _errors(self) -> str:
        return "replace" if self.options.encoding and self.options.is_tolerant else "strict"

    def _decoded(self, block: bytes) -> str:
        return block.decode(self._encoding, self._errors)

    def _raw_lines(self, start: int, end: int, block_bytes: int) -> Iterator[bytes]:
        line_end = self.options.dialect.line_end
        delimiter = line_end.encode(self._encoding.removesuffix("-sig")) if line_end else None
        return line_blocks(self.file, start, end, delimiter, block_bytes)

    def _wide_lines(self, block_bytes: int) -> Iterator[bytes]:
        line_end = self.options.dialect.line_end
        if line_end not in (None, "\n", "\r", "\r\n"):
            raise unsupported(f"the CSV option lineSep with the encoding {self._encoding}")
        raw = open_decompressed(self.file)
        with io.TextIOWrapper(raw, self._encoding, self._errors, line_end or "") as text:
            block = "".join(text.readlines(block_bytes)).removeprefix("\ufeff")
            while block:
                yield block.encode()
                block = "".join(text.readlines(block_bytes))

    def _line_ends(self, block: bytes) -> int:
        if line_end := self.options.dialect.line_end:
            return block.count(line_end.encode())
        return block.count(b"\n") + block.count(b"\r") - block.count(b"\r\n")
