"""Compare every function with real Spark's, on generated columns, with ANSI mode on and off.

    spark-submit benchmarks/differential/compare.py record ANSWERS [FUNCTION...]
    minispark-submit benchmarks/differential/compare.py check ANSWERS [FUNCTION...]

`record` adds to the file ANSWERS what it lacks, so it can be stopped and run again. `check` prints
each difference that known.py lacks, and fails if there is one or if a function of the registry has
no calls.
"""

import argparse
import itertools
import json
import logging
import math
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from columns import column, table
from known import KNOWN
from pyspark.sql import SparkSession
from questions import MODES, Answer, Call, Engine, all_calls, failure, halves, parts_of, statement

BATCH_CALLS = {"scalar": 40, "aggregate": 12}
# An error costs a query, so the rows after this many are left out.
MOST_ERRORS = 3
# Without these, Spark spends its time compiling each query.
INTERPRETED = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.subexpressionElimination.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.sql.timeType.enabled": "true",
}


def batches(calls: list[Call]) -> Iterator[list[Call]]:
    for kind, group in itertools.groupby(calls, lambda call: call.kind):
        same, size = list(group), BATCH_CALLS.get(kind, 1)
        yield from (same[start : start + size] for start in range(0, len(same), size))


def outcomes(engine: Engine, batch: list[Call], answers: dict[Call, Answer]) -> list[Answer]:
    """The values of each call, and the rows where it fails. Only an error splits a query."""
    try:
        found = engine.values(batch, answers, tried=batch[0].kind == "scalar")
    except Exception:
        if len(batch) > 1:
            return [each for half in halves(batch) for each in outcomes(engine, half, answers)]
        return [by_parts(engine, batch[0], answers)]
    return [by_rows(engine, *pair, answers) for pair in zip(batch, found, strict=True)]


def by_rows(
    engine: Engine, call: Call, values: dict[str, Any], answers: dict[Call, Answer]
) -> Answer:
    """A condition costs a query, so Spark is asked only for that of the first row that fails."""
    failed = [int(key) for key, value in values.items() if value is None]
    errors = [{"keys": [key], "error": "any", "message": ""} for key in failed[:MOST_ERRORS]]
    try:
        if failed:
            engine.values([call], answers, failed[:1])
    except Exception as error:
        errors[0] |= failure(error)
    kept = {key: value for key, value in values.items() if value is not None}
    return {"values": kept, "errors": errors} | ({"keys": list(map(int, kept))} if failed else {})


def by_parts(engine: Engine, call: Call, answers: dict[Call, Answer]) -> Answer:
    values, errors, passed = {}, [], []
    for keys in parts_of(call):
        try:
            values |= engine.values([call], answers, keys)[0]
            passed += keys
        except Exception as error:
            errors.append({"keys": keys, **failure(error)})
            break
    return {"values": values, "errors": errors, "keys": passed}


def record(engine: Engine, mode: str, batch: list[Call]) -> Iterator[Answer]:
    answers = engine.schemas(batch)
    valid = [call for call in batch if "fields" in answers[call] and call.kind != "wrapper"]
    for call, outcome in zip(valid, outcomes(engine, valid, answers) if valid else [], strict=True):
        answers[call] |= outcome
    return ({"key": call.key(mode), **answer} for call, answer in answers.items())


def same(want: Any, got: Any) -> bool:
    """Java's and C's mathematics differ in the last digits. The sign of a zero counts."""
    if isinstance(want, float) and isinstance(got, float):
        return repr(want) == repr(got) or (want != 0 and math.isclose(want, got, rel_tol=1e-9))
    if isinstance(want, list) and isinstance(got, list):
        return len(want) == len(got) and all(map(same, want, got))
    return type(want) is type(got) and want == got


# What differs, how, and the rows or groups that show it.
Difference = tuple[str, str, list[int]]


def is_named(error: Answer) -> bool:
    """Whether Spark gave a condition that users can rely on, and not a bare Java exception."""
    name = error["error"]
    return name.isupper() and not name.startswith(("_LEGACY", "INTERNAL_ERROR"))


def schema_differences(want: Answer, got: Answer) -> Iterator[Difference]:
    if "error" in want and "error" in got:
        if is_named(want) and want["error"] != got["error"]:
            yield "condition", f"want {want['error']}, got {got['error']}", [0]
    elif "error" in want:
        yield "accepted", f"want {want['message']}", [0]
    elif "error" in got:
        yield "refused", got["message"], [0]
    else:
        for position, aspect in enumerate(("name", "type", "nullable", "inner-nullable")):
            theirs, ours = ([field[position] for field in each["fields"]] for each in (want, got))
            if theirs != ours:
                yield aspect, f"want {theirs}, got {ours}", [0]
                if aspect == "type":
                    break


def value_differences(want: Answer, got: dict[str, Any]) -> Iterator[Difference]:
    keys = sorted({*want["values"], *got}, key=int)
    wrong = [key for key in keys if not same(want["values"].get(key), got.get(key))]
    if wrong:
        theirs, ours = want["values"].get(wrong[0]), got.get(wrong[0])
        yield "value", f"want {theirs}, got {ours} ({len(wrong)} rows)", list(map(int, wrong))


def row_differences(
    engine: Engine, call: Call, want: Answer, ours: dict[Call, Answer]
) -> Iterator[Difference]:
    if want.get("keys") != []:
        try:
            yield from value_differences(want, engine.values([call], ours, want.get("keys"))[0])
        except Exception as error:
            keys = want.get("keys") or [key for part in parts_of(call) for key in part]
            yield "raised", failure(error)["message"], keys
    for theirs in want["errors"]:
        try:
            got = engine.values([call], ours, theirs["keys"])[0]
        except Exception as error:
            if is_named(theirs) and (name := failure(error)["error"]) != theirs["error"]:
                yield "condition", f"want {theirs['error']}, got {name}", theirs["keys"]
                return
        else:
            yield "no-error", f"want {theirs['message'][:90]}, got {got}", theirs["keys"]
            return


def clean_values(engine: Engine, batch: list[Call], answers: dict[Call, Answer]) -> dict[Call, Any]:
    """The values of those calls that raise in no row."""
    try:
        return dict(zip(batch, engine.values(batch, answers), strict=True)) if batch else {}
    except Exception:
        parts = [clean_values(engine, half, answers) for half in halves(batch) if len(batch) > 1]
        return {call: values for part in parts for call, values in part.items()}


def check(engine: Engine, wanted: dict[Call, Answer]) -> Iterator[tuple[Call, Difference]]:
    ours = engine.schemas(list(wanted))
    valid = [call for call in wanted if "values" in wanted[call] and "fields" in ours[call]]
    values = clean_values(engine, [call for call in valid if not wanted[call]["errors"]], ours)
    for call, want in wanted.items():
        found: list[Difference] = []
        if call.kind != "wrapper" or "fields" in want:
            found += schema_differences(want, ours[call])
        if call in values:
            found += value_differences(want, values[call])
        elif call in valid:
            found += row_differences(engine, call, want, ours)
        yield from ((call, each) for each in found)


def as_case(mode: str, call: Call, keys: list[int]) -> dict[str, Any]:
    """A difference as a case for tests/conformance/run_sql.py to record."""
    rows = [4 * key + n for key in keys for n in range(4)] if call.kind == "aggregate" else keys
    source = table(call.columns, sorted({0, *rows}))
    return {"sql": statement(call, [call.sql], source).replace(",\n", ", ", 1), "conf": MODES[mode]}


def untried(calls: list[Call]) -> list[str]:
    from minispark.catalyst.functions.registry import entries

    return sorted({name for name in entries() if name[-1] != "_"} - {c.function for c in calls})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "check"])
    parser.add_argument("answers", type=Path)
    parser.add_argument("functions", nargs="*")
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop after this long")
    parser.add_argument("--cases", type=Path, help="add a test case for each difference to this")
    args = parser.parse_intermixed_args()
    logging.disable()  # PySpark would log each error.
    deadline = time.monotonic() + args.seconds
    lines = args.answers.read_bytes().splitlines() if args.answers.exists() else []
    answers = {answer["key"]: answer for answer in map(json.loads, lines)}
    every = all_calls()
    calls = [call for call in every if not args.functions or call.function in args.functions]
    is_spark = args.action == "record"
    spark = SparkSession.builder.config(map=dict(INTERPRETED) if is_spark else {}).getOrCreate()
    names = sorted({name for call in calls for name in call.columns})
    engine = Engine(spark, names, stored=not is_spark)
    counts = Counter[str]()
    if not is_spark and (names := untried(every)):
        print("These functions have no calls:", *names)
        counts["untried"] = len(names)
    for kind, mode in itertools.product(("scalar", "wrapper", "aggregate", "other"), MODES):
        engine.enter(mode)
        asked = [c for c in calls if c.kind == kind and (kind != "wrapper" or mode == "ansi")]
        absent = {call for call in asked if call.key(mode) not in answers}
        counts["unrecorded"] += len(absent)
        for batch in batches([call for call in asked if (call in absent) == is_spark]):
            if time.monotonic() > deadline:
                counts["unfinished"] += len(batch)
            elif is_spark:
                with args.answers.open("a") as file:
                    file.writelines(json.dumps(each) + "\n" for each in record(engine, mode, batch))
                counts["unrecorded"] -= len(batch)
            else:
                counts["calls"] += len(batch)
                wanted = {call: answers[call.key(mode)] for call in batch}
                for call, (aspect, detail, keys) in check(engine, wanted):
                    counts[report(mode, call, aspect, detail, keys, args.cases)] += 1
    print(dict(+counts))
    return int(bool(set(+counts) - {"calls", "known"}))


def report(
    mode: str, call: Call, aspect: str, detail: str, keys: list[int], cases: Path | None
) -> str:
    """Print a difference unless it is a known one, and say which kind it is."""
    rows = range(4 * keys[0], 4 * keys[0] + 4) if call.kind == "aggregate" else keys[:1]
    shows_row = aspect in ("value", "no-error", "condition") and keys[0]
    cells = [[bare(column(name)[row]) for row in rows] for name in call.columns if shows_row]
    where = f" at {'; '.join(map(', '.join, cells))}" if cells else ""
    line = f"{aspect} {'python' if call.kind == 'wrapper' else mode} {call.sql}{where}: {detail}"
    if any(re.match(pattern, line) for pattern in KNOWN.values()):
        return "known"
    print(line[:400], flush=True)
    if cases and call.kind != "wrapper" and "nullable" not in aspect:
        with cases.open("a") as file:
            file.write(json.dumps(as_case(mode, call, keys)) + "\n")
    return aspect


def bare(cast: str) -> str:
    return cast.removeprefix("CAST(").rpartition(" AS ")[0].replace("\n", "\\n")


if __name__ == "__main__":
    sys.exit(main())
