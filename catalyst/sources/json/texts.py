"""From a file's bytes to its JSON texts, in UTF-8: one for each line, or one for the whole file."""

import codecs
import io
from collections.abc import Iterator
from typing import NamedTuple

from ....api.files.compression import is_compressed, open_decompressed
from ....api.files.lines import line_blocks
from ....api.files.paths import InputFile
from ..file_format import FileSplit
from ..file_guards import DamagedFileError
from ..options import Options, bad_option, flag

# The objects decoded from a block should fit in the processor's cache.
BLOCK_BYTES = 1 << 20


class TextForm(NamedTuple):
    is_one_document: bool
    # None for UTF-8.
    encoding: str | None
    separator: str | None

    def is_splittable(self, file: InputFile) -> bool:
        """Whether a reader can start in the middle of a file."""
        return not (self.is_one_document or self.encoding or is_compressed(file))

    def blocks(self, split: FileSplit) -> Iterator[list[bytes]]:
        """The texts of a split, some at a time.

        Blank ones are kept, so that they can be counted.
        """
        try:
            yield from self._blocks(split)
        except UnicodeError as error:
            culprit = str(error)
            if isinstance(error, UnicodeDecodeError):
                culprit = repr(error.object[error.start : error.end])
            raise DamagedFileError(
                f"it is not {self.encoding or 'UTF-8'} ({culprit}). Name its encoding, as in "
                '.option("encoding", "windows-1252") or .option("encoding", "UTF-16").'
            ) from None

    def lines_before(self, split: FileSplit) -> int:
        """Reads the start of the file, so it is only for errors."""
        if not split.start:
            return 0
        return sum(map(len, self.blocks(FileSplit(split.file, 0, split.start))))

    def _blocks(self, split: FileSplit) -> Iterator[list[bytes]]:
        if self.is_one_document:
            with open_decompressed(split.file) as source:
                data = source.read()
            data = data.decode(self.encoding).encode() if self.encoding else _checked(data)
            yield [data.removeprefix(codecs.BOM_UTF8)]
        elif self.encoding:
            yield from self._transcoded(split.file)
        else:
            separator = self.separator.encode() if self.separator else None
            for block in map(_checked, line_blocks(*split, separator, BLOCK_BYTES)):
                yield _lines(block, separator)

    def _transcoded(self, file: InputFile) -> Iterator[list[bytes]]:
        separator, newline = self.separator or "\n", "" if self.separator else None
        with io.TextIOWrapper(open_decompressed(file), self.encoding, newline=newline) as source:
            rest = source.read(1).removeprefix("\ufeff")
            while text := source.read(max(BLOCK_BYTES, len(rest))):
                *lines, rest = (rest + text).split(separator)
                yield list(map(str.encode, lines))
            yield [rest.encode()]


def _checked(data: bytes) -> bytes:
    if not data.isascii():
        data.decode()
    return data


def _lines(block: bytes, separator: bytes | None) -> list[bytes]:
    if separator:
        return block.removesuffix(separator).split(separator)
    # Several times faster than `splitlines`. These lines keep their ends, which JSON ignores.
    return block.splitlines() if b"\r" in block else io.BytesIO(block).readlines()


def text_form(options: Options) -> TextForm:
    """The form that some options describe."""
    name = options.get("encoding", options.get("charset", "utf-8"))
    try:
        "".encode(name)
    except LookupError:
        raise bad_option("encoding", name, "an encoding, such as UTF-8 or ISO-8859-1") from None
    if options.get("linesep") == "":
        raise bad_option("lineSep", "", "one character or more")
    encoding = None if codecs.lookup(name).name == "utf-8" else name
    return TextForm(flag(options, "multiLine"), encoding, options.get("linesep"))
