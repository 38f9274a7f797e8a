"""The schema of JSON texts.

Few texts add anything to what is known. So msgspec checks each against the shape so far, and
only those that it refuses are looked at.
"""

import copy
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, Literal

import msgspec

from ... import types as t
from ...functions.json_batches import UNUSUAL_KEY, decode_each, integer_type, struct_type
from ...functions.json_options import DROP_MALFORMED, FAIL_FAST, JsonOptions
from ...functions.json_records import Fault, Misfit
from ...functions.json_shapes import Shape, final_type, merged, shape_of
from ...functions.json_text import is_blank, parse
from ...functions.numeric import as_decimal, whole_digits
from ..file_format import FileSplit
from ..file_guards import FileGuard
from .complaints import SEVERAL_LINES, described, malformed
from .reading import elements, in_batches, is_long_array
from .texts import TextForm

_NOTHING: Any = Literal[""] | None
# Those that are valid in every month.
_SURE_TIMESTAMP = (
    r"\A[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])"
    r"([ T]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?(Z|[+-]0[0-9]:[0-5][0-9])?)?\Z"
)
# Making a check costs as much as looking at this many texts, for a schema of their size.
_FIRST_STEP = 64
_HEAD_LINES = 2000
_MAX_DEPTH = 100


class Findings:
    """What a task has seen."""

    def __init__(self, options: JsonOptions) -> None:
        self.options = options
        self.fields: dict[str, Shape] = {}
        # Where the first malformed record is, and what is wrong with it.
        self.first_fault: tuple[str, str] | None = None

    def add(self, other: "Findings") -> "Findings":
        """Take in what a later task has seen."""
        merged(self.fields, other.fields)
        self.first_fault = self.first_fault or other.first_fault
        return self

    def schema(self) -> t.StructType:
        """The columns, with the corrupt-record column if a record would need it."""
        fields = dict(self.fields)
        if self.first_fault and self.options.mode != DROP_MALFORMED:
            if self.options.mode is None and not fields:
                raise malformed(*self.first_fault)
            fields[self.options.corrupt_column] = t.STRING
        kind = final_type(fields, self.options)
        return kind if isinstance(kind, t.StructType) else t.StructType()


class _Learner:
    def __init__(self, options: JsonOptions) -> None:
        self.findings = Findings(options)
        self._options = options
        self._checked: Shape = None
        self._step = _FIRST_STEP

    def learn(self, texts: list[Any], place: Callable[[int], str], *, is_document: bool) -> None:
        """Widen the findings until they hold some texts."""
        start = 0
        while start < len(texts):
            if self._checked is None:
                self._checked = copy.deepcopy(self.findings.fields)
                self._check = msgspec.json.Decoder(self._fitting(self._checked)).decode
            some = texts[start : start + self._step]
            refused = decode_each(self._check, some, keeps=False)[1]
            for position in refused:
                text = bytes(some[position]).decode().removesuffix("\n")
                if (fault := self._look_at(text)) and not self.findings.first_fault:
                    problem = described(fault, text, is_document=is_document)
                    self.findings.first_fault = place(start + position), problem
                    if self._options.mode == FAIL_FAST:
                        raise malformed(*self.findings.first_fault)
            if refused and self.findings.fields != self._checked:
                self._checked = None
            start += len(some)
            self._step = min(2 * self._step, 1 << 20)

    def _look_at(self, text: str) -> Fault | None:
        try:
            value = parse(text, self._options.syntax)[0]
            shape = shape_of(value, self._options)
        except ValueError as error:
            return None if is_blank(text, self._options.syntax) else error
        except RecursionError:
            return ValueError("It is nested too deeply")
        while isinstance(shape, list):
            (shape,) = shape
        if isinstance(shape, dict):
            merged(self.findings.fields, shape)
        elif shape != t.NULL:
            return Misfit("", t.StructType(), value)
        return None

    def _fitting(self, shape: Shape, depth: int = 0) -> Any:
        """A type for msgspec, all of whose values leave a shape as it is."""
        if depth > _MAX_DEPTH:
            raise malformed("the JSON", f"it is nested more than {_MAX_DEPTH} levels deep.")
        match shape:
            case dict():
                usual = [name for name in shape if not UNUSUAL_KEY.search(name)]
                fields = {name: (self._fitting(shape[name], depth + 1), None) for name in usual}
                record = struct_type(fields, closed=True)
                return record | _NOTHING if depth else record
            case list():
                element: Any = self._fitting(shape[0], depth + 1)
                return list[element] | _NOTHING
            case t.StringType():
                return msgspec.Raw
            case t.BooleanType():
                return bool | _NOTHING
            case t.DoubleType():
                return float | _NOTHING
            case t.NumericType() if whole_digits(as_decimal(shape)) >= whole_digits(
                as_decimal(t.LONG)
            ):
                return integer_type(t.LONG) | _NOTHING
            case t.TimestampType() if self._options.timestamp_pattern is None:
                return Annotated[str, msgspec.Meta(pattern=_SURE_TIMESTAMP)] | None
        return _NOTHING


def infer_from_splits(
    options: JsonOptions, form: TextForm, guard: FileGuard, stride: int, splits: Iterable[FileSplit]
) -> list[Findings]:
    """A task's part. After the first block of a split, it looks at one line in each `stride`."""
    learner = _Learner(options)
    for split in splits:
        with guard.reading(split.file):
            if form.is_one_document:
                _learn_document(learner, next(form.blocks(split))[0], split.file.path)
            else:
                _learn_lines(learner, form, stride, split)
    return [learner.findings]


def _learn_document(learner: _Learner, document: bytes, path: str) -> None:
    parts = elements(document)
    are_objects = parts and all(memoryview(part)[0] == ord("{") for part in parts)
    learner.learn(parts if parts and are_objects else [document], lambda _: path, is_document=True)


def _learn_lines(learner: _Learner, form: TextForm, stride: int, split: FileSplit) -> None:
    before, step, options = 0, 1, learner.findings.options

    def line(position: int) -> str:
        if options.mode != FAIL_FAST and split.start:  # Not worth counting: it may never be shown.
            return split.file.path
        return f"{split.file.path}, line {form.lines_before(split) + before + position * step + 1}"

    for texts in form.blocks(split):
        if not (split.start or before or options.mode) and _is_one_document(texts, options):
            raise malformed(
                split.file.path, f"its first record does not end on its line. {SEVERAL_LINES}"
            )
        if texts and is_long_array(texts[0]):
            _learn_document(learner, texts[0], split.file.path)
            texts[0] = b""
        learner.learn(texts[::step], line, is_document=False)
        before, step = before + len(texts), stride


def _is_one_document(lines: list[bytes], options: JsonOptions) -> bool:
    """Whether the first line is not JSON, and the lines after it are its rest."""
    if len(lines) < 2 or is_long_array(lines[0]):
        return False
    head = [text for line in lines[:_HEAD_LINES] if (text := line.decode().strip())]

    def failing_line(count: int) -> int | None:
        try:
            parse("\n".join(head[:count]), options.syntax)
        except ValueError as error:
            return error.lineno if isinstance(error, json.JSONDecodeError) else 1
        return None

    if len(head) < 2 or failing_line(1) is None or is_blank(head[0], options.syntax):
        return False
    # A record that is cut short can take in one more line, as the value that it lacks.
    return (last := failing_line(len(head))) is None or last > 3


def infer_from_texts(options: JsonOptions, stride: int, given: Iterator[bytes]) -> list[Findings]:
    """The same, for a partition of an RDD."""
    learner = _Learner(options)
    for number, texts in enumerate(in_batches(given)):
        sample = texts[::stride] if number else texts
        learner.learn(sample, lambda _: "a record of the RDD", is_document=False)
    return [learner.findings]
