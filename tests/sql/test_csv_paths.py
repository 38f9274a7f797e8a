"""The vectorised paths of CSV agree with the exact ones, wherever a file is cut."""

import csv
import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from minispark.api.files.paths import InputFile
from minispark.catalyst import types as t
from minispark.catalyst.context import Context
from minispark.catalyst.sources.csv import blocks, columns
from minispark.catalyst.sources.csv.arrays import strings
from minispark.catalyst.sources.csv.fields import Cutter
from minispark.catalyst.sources.csv.options import reading
from minispark.catalyst.sources.csv.rows import RowReader
from minispark.catalyst.sources.file_format import FileSplit

DIALECTS = [
    {},
    {"escape": '"'},
    {"escape": "\\"},
    {"escape": ""},
    {"quote": ""},
    {"unescapedquotehandling": "stop_at_closing_quote"},
    {"multiline": "false"},
    {"comment": "#"},
    {"sep": "\t"},
    {"sep": "||"},
    {"linesep": "~"},
    {"linesep": "\n"},
    {"ignoreleadingwhitespace": "true"},
    {"ignoreleadingwhitespace": "true", "ignoretrailingwhitespace": "true"},
]
BITS = ["a", "b", "é", " ", "#", "|", "\t", '"', '""', '\\"', "\\", "\\\\", ",", "\n", "\r\n", "~"]
TEXT = st.lists(st.sampled_from(BITS), max_size=3).map("".join)
FIELD = st.one_of(st.sampled_from(["", "x"]), TEXT, TEXT.map('"{}"'.format))
ROWS = st.lists(st.lists(FIELD, min_size=2, max_size=2), min_size=1, max_size=3)


def options_of(**given):
    return reading(Context(), given)


def contents(fields):
    spelling = options_of(nullvalue="no such text").spelling
    texts = [fields.texts(n, spelling).to_pylist() for n in range(2)]
    return texts, list(fields.uneven), list(fields.overfull), list(fields.flawed)


@pytest.mark.parametrize("given_options", DIALECTS, ids=str)
def test_a_block_that_arrow_cuts_has_the_exact_parsers_fields(given_options):
    dialect, taken = options_of(**given_options).dialect, []

    @settings(max_examples=120)
    @given(ROWS, st.booleans())
    def check(rows, skips_empty):
        end = dialect.line_end or "\n"
        block = blocks.Block(
            "".join(dialect.separator.join(r) + end for r in rows).encode(), 0, None
        )
        cutter = Cutter(dialect, range(2), 2, skips_empty)
        if quick := cutter.quickly(block):
            taken.append(block)
            assert contents(quick) == contents(cutter.exactly(block))

    check()
    assert len(taken) > 10


NUMBER = st.from_regex(
    r"[ +-]?(0x)?[0-9]{0,12}(\.[0-9]{0,4})?([eE]-?[0-9]{1,3})?[ d]?", fullmatch=True
)
MOMENT = st.from_regex(
    r"(2024|2040|1500|0000)-(03|11|2|13)-(10|03|31)"
    r"([ T](02|01|24)(:30(:(00|60)(\.[0-9]{0,7})?)?)?)?(Z|\+01:00|-0530|\+19:00|\+01)?",
    fullmatch=True,
)
WORD = st.sampled_from(["true", "FALSE", "1", "t", "inf", "Inf", "NaN", "nan", "-", "", None])
KINDS = [t.BYTE, t.INT, t.LONG, t.FLOAT, t.DOUBLE, t.DecimalType(6, 2), t.DecimalType(38, 30)]
KINDS += [t.BOOLEAN, t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ]


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_arrow_and_duckdb_read_a_value_as_the_rules_do(kind, monkeypatch):
    monkeypatch.setattr(columns, "_FEW_VALUES", 0)
    texts = st.one_of(MOMENT if isinstance(kind, t.DatetimeType) else NUMBER, WORD)

    @settings(max_examples=40)
    @given(st.lists(texts, min_size=1, max_size=2), st.sampled_from(["UTC", "America/New_York"]))
    @example(["1100000000"], "UTC")
    def check(values, zone):
        given_to = strings(values), kind, options_of(timezone=zone).spelling
        quick = columns.converted(*given_to)
        with monkeypatch.context() as patch:
            patch.setattr(columns, "plain_values", lambda *_: None)
            assert quick.to_string() == columns.converted(*given_to).to_string()

    check()


def read_in_splits(path, size, **given_options):
    schema = t.StructType().add("a", t.STRING).add("b", t.STRING)
    reader = RowReader(options_of(**given_options), schema, [0, 1])
    info = path.stat()
    file = InputFile(str(path), info.st_size, info.st_mtime_ns)
    splits = [FileSplit(file, at, min(at + size, file.size)) for at in range(0, file.size, size)]
    batches = [batch for split in splits for batch in reader.of_split(split)]
    return [tuple(row.values()) for batch in batches for row in batch.to_pylist()]


AWKWARD = ["plain", 'say "hi"', "two\nlines", '",\n",', "\n\n", "é,ü", '"', "x\n1,2\ny", '24"']


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_f32_each_record_is_read_once_at_every_split_size(tmp_path, monkeypatch, line_end):
    monkeypatch.setattr(blocks, "_NEAR_BYTES", 2)
    rows = list(zip(AWKWARD, reversed(AWKWARD), strict=True))
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end).writerows([("a", "b"), *rows])
    path = tmp_path / "awkward.csv"
    path.write_text(text.getvalue(), encoding="utf-8-sig", newline="")
    for size in range(1, path.stat().st_size + 1):
        assert read_in_splits(path, size, header="true") == rows, size


def test_f32_faulty_quotes_give_the_same_rows_at_every_split_size(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(blocks, "_NEAR_BYTES", 2)
    path = tmp_path_factory.mktemp("faulty") / "faulty.csv"

    @settings(max_examples=60)
    @given(st.lists(ROWS, min_size=2, max_size=4), st.integers(1, 20))
    def check(groups, size):
        path.write_text("".join(",".join(r) + "\n" for rows in groups for r in rows), newline="")
        options = {"mode": "permissive", "comment": "#", "sep": ","}
        assert read_in_splits(path, size, **options) == read_in_splits(path, 1 << 20, **options)

    check()


def test_f32_a_split_that_cannot_see_the_opening_quote_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_NEAR_BYTES", 2)
    monkeypatch.setattr(blocks, "MAX_QUOTED_BYTES", 40)
    path, value = tmp_path / "long.csv", "line\n" * 50
    path.write_text(f'1,"{value}"\n2,x\n')
    with pytest.raises(Exception, match="multiLine=true"):
        read_in_splits(path, 240)
    assert read_in_splits(path, 1000, multiline="true") == [("1", value), ("2", "x")]
