"""Prints `docs/settings.md`: `python -m minispark.configs.document > docs/settings.md`."""

import textwrap
from collections.abc import Iterable

from . import table

_INTRODUCTION = """\
# Settings

This page is made from the tables in `configs/`. After a change there, run
`python -m minispark.configs.document > docs/settings.md`.

## Where values come from

A later source wins over an earlier one:

1. `$SPARK_CONF_DIR/spark-defaults.conf`
2. `minispark-submit --properties-file FILE`
3. `--conf KEY=VALUE`
4. Flags such as `--master`
5. The script's `SparkConf`
6. The arguments of `SparkContext`

A file is UTF-8, with a key and a value on each line and white space, `=` or `:` between them. A
line that starts with `#` is a comment, a backslash at the end continues a line, and other
backslashes in a value are escapes, as in Java's properties files. `configs/` has samples.

Sizes take the units `b`, `k`, `m`, `g`, `t` and `p`; times take `us`, `ms`, `s`, `min`, `h` and
`d`. A bad value is an error before anything starts. An unknown key is kept for the script to read,
and gets a warning if it is close to a known one.

## All settings

| Name | Default | Meaning |
|---|---|---|"""


def _names(names: Iterable[str]) -> str:
    return textwrap.fill(", ".join(f"`{name}`" for name in sorted(names)) + ".", 100)


def settings_page() -> str:
    """The whole page."""
    rows = [
        f"| `{name}` | {f'`{setting.default}`' if setting.default else ''} | {setting.meaning} |"
        for name, setting in table.SETTINGS.items()
    ]
    lines = [
        _INTRODUCTION,
        *rows,
        f"| `{table.EXECUTOR_ENV_PREFIX}NAME` |  | The environment variable `NAME` of tasks. |",
        "\n## Refused\n\nThese would change an answer, so any value but `false` is an error:\n",
        _names(table.UNSUPPORTED),
        "\n## Accepted, with no effect\n",
        "These tune what minispark lacks, or switch on what is always on:\n",
        _names(table.WITHOUT_EFFECT),
        "\nOf Spark's other `spark.sql.*` settings, those that would change results are refused",
        "unless they have Spark's default. `sql/spark_defaults.py` lists both kinds.",
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    print(settings_page())
