"""The model and the findings, for streams of records that real jobs would take long to make."""

import pytest

from minispark.configs.settings import redact_text
from minispark.ui import findings, records
from minispark.ui.folding import Folder
from minispark.ui.task_table import Metrics, TaskStatus


def stage_records(stage, tasks):
    """A complete stage. Each task is its seconds and its shuffled rows."""
    count = len(tasks)
    yield records.StageDescribed(0, stage, "s", count, (), (records.Rdd(stage, "map at x", count),))
    yield records.StageStarted(0, stage, 0, 0, count)
    for number, (seconds, rows) in enumerate(tasks):
        yield records.TaskStarted(0, number, stage, number, 0, f"e{number % 2}")
        metrics = Metrics(shuffle_read_rows=rows)
        yield records.TaskEnded(seconds, number, stage, records.SUCCESS, metrics, (), "")
    yield records.StageEnded(0, stage, True)


def folded(*streams, **limits):
    folder = Folder()
    folder.add([records.ApplicationStarted(0, "a", "", "", "", {}, {}, records.Limits(**limits))])
    for stream in streams:
        folder.add(stream)
    return folder.application


def test_a_stage_of_100_000_tasks_is_summarised_and_paged():
    stage = folded(stage_records(0, [(n, 1) for n in range(100_000)])).stages[0]
    assert stage.tasks.percentiles("duration") == [0, 25_000, 50_000, 75_000, 95_000, 99_999]
    slowest = stage.tasks.select(executor="e0", order="duration", descending=True)
    assert [task.partition for task in stage.tasks.at(slowest[:2])] == [99_998, 99_996]
    assert stage.tasks.select(status=TaskStatus.FAILED) == stage.tasks.select(executor="x") == []
    assert stage.metrics.shuffle_read_rows == 100_000


def test_old_stages_give_up_their_tasks_before_all_together_pass_the_bound():
    app = folded(*[stage_records(n, [(1, 1)] * 10) for n in range(8)], tasks=10)
    assert [len(stage.tasks) for stage in app.stages.values()] == [0] * 3 + [10] * 5
    assert {stage.succeeded for stage in app.stages.values()} == {10}


@pytest.mark.parametrize(
    ("tasks", "kinds"),
    [
        ([(0.1, 920_000), *[(0.1, 10_000)] * 8], ["skew"]),
        ([(60, 1000), *[(1, 1000)] * 8], ["straggler"]),
        ([(0.5, 920), *[(0.001, 10)] * 8], []),
        ([(60, 10**7)], []),
        ([(60, 10**7), (40, 6 * 10**6)], []),
        ([*[(9, 10**6)] * 20, *[(0, 0)] * 180], []),
    ],
    ids=["skewed", "slow", "tiny", "one task", "nearly even", "many empty"],
)
def test_only_a_task_that_stands_out_and_matters_is_reported(tasks, kinds):
    app = folded(stage_records(0, tasks))
    assert [finding.kind for finding in findings.of_application(app)] == kinds


def test_a_streaming_query_keeps_its_latest_progress():
    progress = [records.StreamProgressed(n, "r", records.Progress(n, n, 1, 5)) for n in range(150)]
    started = records.StreamStarted(0, "r", "q", "clicks", ("rate",), "console")
    query = folded([started, *progress, records.StreamEnded(200, "r", "it broke")]).streams["r"]
    assert [batch.batch_id for batch in query.progress] == list(range(50, 150))
    assert (query.name, query.status, query.error) == ("clicks", "FAILED", "it broke")


@pytest.mark.parametrize(
    "text",
    [
        'read.option("password", "hunter2").load()',
        "jdbc(url, properties={'password': 'a\\'hunter2'})",
        "OPTIONS (user 'me', password 'it''s hunter2')",
        "OPTIONS ('fs.s3a.secret.key' = 'hunter2')",
        "jdbc:postgresql://db/x?user=me&password=hunter2&ssl=true",
        "postgresql://me:hunter2@db/x",
        "cut short: token = 'hunter2",
        "The server refused hunter2-from-settings.",
    ],
)
def test_f62_a_secret_in_code_or_a_message_is_redacted(text):
    shown = redact_text(text, ["hunter2-from-settings"])
    assert "hunter2" not in shown
    assert shown.startswith(text[:12])


@pytest.mark.parametrize(
    "text", ["SELECT token, count(*) FROM tokens", "tokens = lines.flatMap(f)", "http://a:80/b@c"]
)
def test_text_that_only_mentions_such_words_is_kept(text):
    assert redact_text(text) == text
