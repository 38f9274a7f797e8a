"""The files that a stream has taken: a record for each batch, and a summary of the older ones."""

import os
from collections.abc import Callable, Sequence

from ...storage.filesystems import InputFile, filesystem
from ..records import damaged, numbered_records, read_record, write_record

_SUMMARY = "seen"
# The records of committed batches that stay, and the fewest that are worth a new summary.
_KEPT_RECORDS = 10
# A summary waits for this share of new files, so that its cost for each file is constant.
_GROWTH = 1 / 16


class FileLog:
    """`seen` has each file by its key, and `last` is the number of the newest record, or -1."""

    def __init__(self, folder: str, key: Callable[[str], str]) -> None:
        self._folder, self._key = folder, key
        self._files = filesystem(folder)
        self._files.make_folders(folder)
        summary = read_record(self._path(_SUMMARY)) or {"last": -1, "files": []}
        self.seen: dict[str, InputFile] = {}
        self._note([InputFile(*each) for each in summary["files"]])
        self._summarized: int = summary["last"]
        self._new_files = 0
        self._newest: tuple[int, Sequence[InputFile]] = -1, ()
        numbers = numbered_records(folder)
        self.first = numbers[0] if numbers else 0
        self.last = max([self._summarized, *numbers])
        for number in range(self._summarized + 1, self.last + 1):
            self._new_files += self._note(self.batch(number))

    def batch(self, number: int) -> Sequence[InputFile]:
        """The files of one record."""
        if number == self._newest[0]:
            return self._newest[1]
        if (files := read_record(self._path(number))) is None:
            raise damaged(self._path(number), "is missing, so the files of a batch are not known")
        return [InputFile(*each) for each in files]

    def add(self, files: Sequence[InputFile]) -> None:
        """Record the next batch."""
        write_record(self._path(self.last + 1), files)
        self.last += 1
        self._newest = self.last, files
        self._new_files += self._note(files)

    def compact(self, committed: int, is_needed: Callable[[InputFile], bool]) -> None:
        """From time to time, replace old records by a summary of the files that are needed."""
        is_due = committed - self._summarized >= _KEPT_RECORDS
        if not is_due or self._new_files < len(self.seen) * _GROWTH:
            return
        self.seen = {key: file for key, file in self.seen.items() if is_needed(file)}
        write_record(self._path(_SUMMARY), {"last": self.last, "files": list(self.seen.values())})
        self._summarized, self._new_files = self.last, 0
        while self.first <= committed - _KEPT_RECORDS:
            self._files.delete(self._path(self.first))
            self.first += 1

    def _note(self, files: Sequence[InputFile]) -> int:
        self.seen.update((self._key(file.path), file) for file in files)
        return len(files)

    def _path(self, name: int | str) -> str:
        return os.path.join(self._folder, str(name))
