"""The Python examples of the README and of the SQL page run."""

import re

import pytest
from support import ROOT

EXAMPLES = [
    pytest.param(code, id=f"{page}-{number}")
    for page in (
        "README.md",
        "docs/catalog.md",
        "docs/data-sources.md",
        "docs/databases.md",
        "docs/datasets.md",
        "docs/deploy.md",
        "docs/files.md",
        "docs/graphs.md",
        "docs/json.md",
        "docs/ml-als.md",
        "docs/ml-features.md",
        "docs/ml-models.md",
        "docs/ml-vectors.md",
        "docs/ml.md",
        "docs/sql.md",
        "docs/streaming-joins.md",
        "docs/streaming-sources.md",
        "docs/streaming-state.md",
        "docs/streaming.md",
        "docs/udfs.md",
        "docs/ui.md",
    )
    for number, code in enumerate(
        re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    )
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_example_runs(submit, code):
    run = submit(code)
    assert (run.returncode, run.stderr) == (0, "")
