"""Each line of `statements.txt` is SQL, or Python after `>`, with what Spark 4.3 made of it."""

import os
from pathlib import Path

import pytest

from minispark.errors import PySparkException
from minispark.sql import DataFrame, Observation, functions, types


def shown(value):
    if not isinstance(value, DataFrame):
        return "ok" if value is None else repr(value)
    if not value.columns:
        return "ok"
    columns = (
        f"{f.name} {f.dataType.simpleString()}{'!' * (not f.nullable)}" for f in value.schema
    )
    return f"{', '.join(columns)} {[tuple(row) for row in value.collect()]}"


@pytest.mark.slow
def test_statements_give_what_spark_gave(session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = session.createDataFrame([(1, "a", 10), (2, "b", 20)], "id int, s string, p int")
    names = {"spark": session, "c": session.catalog, "df": frame, "F": functions, "os": os}
    names |= {"Observation": Observation, "CharType": types.CharType}
    recorded, actual = Path(__file__).with_name("statements.txt").read_text().splitlines(), []
    for line in recorded:
        statement = line.partition(" => ")[0]
        text = statement.replace("$D", str(tmp_path))
        try:
            outcome = shown(eval(text[2:], names) if text.startswith("> ") else session.sql(text))
        except PySparkException as error:
            outcome = f"ERR {error.getCondition()}"
        actual.append(f"{statement} => {outcome.replace(str(tmp_path), '$D')}")
    assert actual == recorded
