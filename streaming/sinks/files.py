"""Files, exactly once.

A batch is an ordinary append, whose one commit also publishes a receipt named for the query and the
batch. So a batch that has a receipt is there whole, and readers need no log to tell what counts.
"""

import os

from ...api.files.paths import resolve_path
from ...catalyst.context import Context
from ...catalyst.depth import deep_recursion
from ...catalyst.errors import analysis_error
from ...catalyst.plans import Plan
from ...catalyst.sources.file_table import FileProvider
from ...catalyst.sources.file_writer import FileWrite
from ...catalyst.sources.noop import discard_rows
from ...catalyst.sources.providers import WriteRequest, find_provider, missing_path
from ...catalyst.sources.source import no_rows
from ...catalyst.sources.spark_sink_log import SPARK_LOG
from ...storage.commit import StagedOutput, discard_staged, finish_commit, staged_file
from ...storage.filesystems import filesystem, is_remote
from ...storage.whole_files import sync_to_disk
from ..protocols import SinkRequest, StreamSink
from ..records import CheckpointError

FORMAT_VERSION = 1
_RECEIPTS = "_minispark_streams"


def stream_sink(format_name: str, request: SinkRequest) -> StreamSink:
    """The sink of a format of files."""
    return FileSink(format_name, request)


class FileSink(StreamSink):
    """Several queries, and batch jobs too, can append to one folder."""

    def __init__(self, format_name: str, request: SinkRequest) -> None:
        if request.mode != "append":
            raise analysis_error(
                "STREAMING_OUTPUT_MODE.UNSUPPORTED_DATASOURCE",
                f"Data source {format_name} does not support {request.mode} output mode.",
            )
        if request.path is None:
            raise missing_path()
        provider = find_provider(format_name, {})
        assert isinstance(provider, FileProvider)
        self._format_class, self._request = provider.format_class, request
        self._path = resolve_path(request.path)
        self._files = filesystem(self._path)
        self.description = f"FileSink[{request.path}]"
        self._write(no_rows(request.schema), request.context)
        if self._files.stat(os.path.join(self._path, SPARK_LOG)):
            raise analysis_error(
                "STREAMING_OUTPUT_OF_SPARK",
                f"{self._path} has the {SPARK_LOG} of a query of Apache Spark, so readers would "
                "not see new rows. Write to another folder.",
            )
        # Hidden, since Spark's patterns match hidden folders.
        self._stem = f"_{request.query_id}.v{FORMAT_VERSION}."
        self._published: list[int] | None = None
        # Where the last batch's files went, below the path. None if an earlier run wrote them.
        self.written_folders: set[str] | None = None

    @deep_recursion()
    def add_batch(self, batch_id: int, plan: Plan, context: Context) -> None:
        if self._published is None:
            self._published = self._recover()
        last = max(self._published, default=-1)
        if batch_id < last:
            raise CheckpointError(
                "STREAMING_CHECKPOINT_BEHIND_OUTPUT",
                f"{self._path} has batch {last} of this query, whose checkpoint is at batch "
                f"{batch_id}. Use the newest copy of the checkpoint, or a new one.",
            )
        if batch_id == last:
            # State is made as the rows are computed, so the batch is run all the same.
            discard_rows(self._request.engine, plan, context)
            return
        self._publish(batch_id, self._write(plan, context))
        for old in self._published:
            self._files.delete(os.path.join(self._path, self._receipt(old)))
        self._published = [batch_id]
        self._request.engine.refresh(self._path)

    def _write(self, plan: Plan, context: Context) -> FileWrite:
        given = self._request
        # Spark's option `retention` trims its log of files, and here there is none.
        options = {name: value for name, value in given.options.items() if name != "retention"}
        return FileWrite(
            self._format_class,
            WriteRequest(given.engine, context, plan, None, "append", given.partition_by, options),
        )

    def _recover(self) -> list[int]:
        """Finish or remove what a killed run left. Gives the batches that have receipts."""
        self._files.make_folders(self._path)
        finish_commit(self._path)
        discard_staged(self._path, self._request.query_id)
        own = f"_{self._request.query_id}."
        found = self._files.children(
            os.path.join(self._path, _RECEIPTS), lambda name: name.startswith(own)
        )
        for file in found:
            if not os.path.basename(file.path).startswith(self._stem):
                message = f"{file.path} has another format version: it needs a newer minispark."
                raise CheckpointError("STREAMING_CHECKPOINT_VERSION", message)
        return [int(file.path.rpartition(".")[2]) for file in found]

    def _publish(self, batch_id: int, write: FileWrite) -> None:
        with StagedOutput(self._path, "append", owner=self._request.query_id) as output:
            files = write.stage(output.staging)
            # The checkpoint is about to say that these are written, and it outlives a power cut.
            if is_local := not is_remote(self._path):
                for file in self._files.children(output.staging, lambda name: name[0] != "."):
                    sync_to_disk(file.path)
            with staged_file(output.staging, "receipt"):
                files[self._receipt(batch_id)] = "receipt"
            output.commit(files)
        folders = set(map(os.path.dirname, files))
        self.written_folders = folders - {_RECEIPTS}
        for folder in folders if is_local else ():
            sync_to_disk(os.path.join(self._path, folder))

    def _receipt(self, batch_id: int) -> str:
        return f"{_RECEIPTS}/{self._stem}{batch_id}"
