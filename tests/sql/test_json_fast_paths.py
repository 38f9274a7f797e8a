"""Each vectorised path gives what the exact rules give."""

import functools
import random

import pyarrow as pa
import pytest

from minispark.catalyst.context import Context
from minispark.catalyst.execution.layout import arrow_type
from minispark.catalyst.functions.json_batches import BatchReader
from minispark.catalyst.functions.json_options import json_options
from minispark.catalyst.functions.json_records import RecordReader
from minispark.catalyst.functions.json_shapes import merged, shape_of
from minispark.catalyst.functions.json_text import parse
from minispark.catalyst.sources.json.inference import infer_from_texts
from minispark.catalyst.types import DataType
from minispark.sql import functions as F

INTEGERS = ["0", "7", "-128", "200", "2147483648", str(2**63 - 1), str(2**63), "1" * 40, "-0"]
FRACTIONS = ["1.50", "-0.0", "0.1", "1e2", "1E-7", "0.0001", "12345678.5", "999.995", "1e999"]
STRINGS = ['""', '"a"', '"é\\n"', '"\\u00e9"', '"\\ud800"', '"1.5"', '"NaN"', '"YWI="', '",]"']
DAYS = ['"2021-03-04"', '"0001-01-01"', '"2024-02-29"', '"2021-02-30"', '"2021-3-4"']
INSTANTS = [
    '"2021-03-04T05:06:07Z"',
    '"1969-12-31 23:59:59.123456-03:30"',
    '"2021-03-04T24:00:00Z"',
]
CLOCKS = ['"2021-03-14 02:30:00"', '"2021-03-04T05:06:07.5"', '"2021-03-04T05:06:07.1234567"']
ODD = ["NaN", "-Infinity", "inf", "01", "'a'", "tru", '"\t"', '"\\x"', "[1,]", "1.", "+1", '"\\\'"']
FAMILIES = [INTEGERS, FRACTIONS, STRINGS, DAYS, INSTANTS, CLOCKS, ["true", "false"]]
ATOMS = {
    "TINYINT": INTEGERS[:3],
    "BIGINT": INTEGERS[:6],
    "DOUBLE": FRACTIONS + INTEGERS,
    "FLOAT": FRACTIONS + INTEGERS,
    "DECIMAL(5,2)": FRACTIONS[:3],
    "STRING": STRINGS + INTEGERS,
    "BOOLEAN": ["true", "false"],
    "BINARY": ['"YWI="'],
    "DATE": DAYS[:3],
    "TIMESTAMP": INSTANTS[:2] + CLOCKS + DAYS[:3],
    "TIMESTAMP_NTZ": CLOCKS[:2],
    "VARIANT": FRACTIONS + STRINGS,
}


def anything(rng, depth=2):
    choice = rng.random()
    if choice < 0.03:
        return rng.choice(ODD)
    if choice < 0.5 or not depth:
        return rng.choice(rng.choice([*FAMILIES, ["null"]]))
    parts = [anything(rng, depth - 1) for _ in range(rng.randrange(4))]
    if choice < 0.7:
        return f"[{', '.join(parts)}]"
    keys = ['"a"', '"a"', '"b"', '"c"', '"A"', '"\\u0061"']
    return "{" + ",".join(f"{rng.choice(keys)} : {part}" for part in parts) + "}"


def texts_of(rng, atom, noise, count=12):
    """Records with values of one type, but for a share of noise."""

    def value():
        if rng.random() < noise:
            return anything(rng)
        return "null" if rng.random() < 0.2 else rng.choice(ATOMS[atom])

    return [
        f'{{"a": {value()}, "s": {{"b": [{value()}, {value()}]}}, "m": {{"k": {value()}}}}}'
        + (rng.choice([" x", "{}", ","]) if rng.random() < noise / 4 else "")
        for _ in range(count)
    ]


PATTERNS = {
    "dateformat": "yyyy-dd-MM",
    "timestampformat": "yyyy-MM-dd HH:mm:ss",
    "timestampntzformat": "yyyy-MM-dd HH:mm:ss",
    "enabledatetimeparsingfallback": "true",
}


@pytest.mark.parametrize("atom", ATOMS)
def test_batches_of_records_equal_records_read_one_by_one(atom):
    schema = f"a {atom}, s STRUCT<b: ARRAY<{atom}>>, m MAP<STRING, {atom}>, _corrupt_record STRING"
    kind, rng, plain = DataType.fromDDL(schema), random.Random(atom), 0
    for given in ({}, {"timezone": "America/New_York"}, PATTERNS):
        records = RecordReader(kind, json_options(Context(), given), as_rows=True, spelled=True)
        batches = BatchReader(records)
        for noise in (0, 0.002, 0.3) * 3:
            texts = [*texts_of(rng, atom, noise, 120), "", "null", "1", "[{}, {}]", "[]"]
            exact, asked = [records.read(text).values for text in texts], []
            got = batches.read(texts, lambda n, e=exact, asked=asked: asked.append(n) or e[n])
            want = pa.array([row for rows in exact for row in rows], arrow_type(kind))
            assert repr(got.to_pylist()) == repr(want.to_pylist()), texts
            plain += len(texts) - len(asked)
    assert plain > 100


@pytest.mark.parametrize("option", ["", "prefersdecimal", "primitivesasstring", "infertimestamp"])
def test_inference_finds_what_a_look_at_every_text_finds(option):
    options, rng = json_options(Context(), {option: "true"}), random.Random(option)
    for _ in range(150):
        atom = rng.choice(list(ATOMS))
        usual = texts_of(rng, atom, 0)[:1] * 70
        texts, shapes, is_faulty = usual + texts_of(rng, atom, 0.05), [{}], False
        for text in texts[69:]:
            try:
                shapes.append(shape_of(parse(text, options.syntax)[0], options))
            except ValueError:
                is_faulty = True
        (found,) = infer_from_texts(options, 1, map(str.encode, texts))
        assert found.fields == functools.reduce(merged, shapes), texts[69:]
        assert bool(found.first_fault) == is_faulty


def test_lookups_with_constant_paths_equal_those_with_paths_in_a_column(spark):
    rng = random.Random(1)
    texts = [anything(rng, 3) for _ in range(3000)]
    df = spark.createDataFrame([(text, "") for text in texts], "text STRING, blank STRING")

    def varying(text):
        return F.concat("blank", F.lit(text))

    for path in ("$.a", "$.a.b", "$[0]", "$.b[1]", "$[1].a"):
        pair = [
            F.call_function("get_json_object", "text", each)
            for each in (F.lit(path), varying(path))
        ]
        assert df.where(~pair[0].eqNullSafe(pair[1])).select("text", *pair).take(3) == []
    both = df.selectExpr("text", "json_tuple(text, 'a', concat(blank, 'a'))")
    assert both.where("NOT c0 <=> c1").take(3) == []
    # A quote after the value is ignored, but keeps DuckDB from answering.
    for name in ("json_object_keys", "json_array_length"):
        differs = f"""NOT {name}(text) <=> {name}(concat(text, ' "'))"""
        assert df.where(differs).take(3) == []
