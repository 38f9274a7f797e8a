"""The manual is true: its code runs, its excerpts are real, and its links lead somewhere.

A `python` block is a whole script. A `py` block is an excerpt of the file last linked above it.
"""

import os
import re
import shutil
import subprocess
import tomllib
from typing import NamedTuple

import pytest
from cluster.commands_support import Shell
from support import COMMANDS, ROOT, wait_for
from web_support import Client

PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
SLOW_PAGES = ("docs/ml", "docs/graphs", "docs/streaming-", "docs/testing")


class Block(NamedTuple):
    page: str
    code: str
    text_above: str


def blocks(page, *languages):
    return [
        Block(page, match[2], PAGES[page][: match.start()])
        for match in FENCED.finditer(PAGES[page])
        if match[1] in languages
    ]


def every_block(language, slow_pages=()):
    return [
        pytest.param(
            block,
            id=f"{page}-{number}",
            marks=[pytest.mark.slow] if page.startswith(slow_pages) else [],
        )
        for page in PAGES
        for number, block in enumerate(blocks(page, language))
    ]


def links(text):
    prose = re.sub(r"`[^`]*`", "", FENCED.sub("", text))
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose)


def linked_file(page, link):
    path = link.partition("#")[0]
    return ((ROOT / page).parent / path if path else ROOT / page).resolve()


def anchors(path):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", path.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_paths_lead_somewhere(page):
    for link in links(PAGES[page]):
        file, anchor = linked_file(page, link), link.partition("#")[2]
        assert file.exists(), link
        assert not anchor or anchor in anchors(file), link
    named = re.findall(r"(?<![\w/])(?:benchmarks|configs|examples|tests)/[\w/.-]*\w", PAGES[page])
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_links_from_the_readme_reach_every_page_and_example():
    reached = [ROOT.resolve() / "README.md"]
    for file in reached:
        if file.suffix == ".md":
            reached += {linked_file(file, link) for link in links(file.read_text())} - {*reached}
    wanted = {path.resolve() for path in [*ROOT.glob("docs/*"), *ROOT.glob("examples/*.py")]}
    assert wanted - {*reached} == set()


def test_every_extra_and_command_is_listed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    names = [*project["optional-dependencies"], *project["scripts"]]
    assert [name for name in names if f"`{name}`" not in PAGES["docs/install.md"]] == []


@pytest.mark.parametrize("block", every_block("py"))
def test_an_excerpt_is_in_the_file_that_it_quotes(block):
    assert block.code in linked_file(block.page, links(block.text_above)[-1]).read_text()


@pytest.fixture
def kafka_broker():
    kafka = pytest.importorskip("confluent_kafka")
    owner = kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = owner.list_topics(timeout=30).brokers.values()
    yield f"{broker.host}:{broker.port}"
    del owner  # The broker lives as long as it does.


@pytest.mark.parametrize("block", every_block("python", SLOW_PAGES))
def test_a_python_example_runs(block, submit, tmp_path, request):
    code = block.code
    if "broker:9092" in code:
        code = code.replace("broker:9092", request.getfixturevalue("kafka_broker"))
    if "\ndef test_" in code:
        (tmp_path / "test_job.py").write_text(code)
        command = [COMMANDS / "pytest", "-p", "no:asyncio"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=100)
    else:
        run = submit(code)
    assert (run.returncode, run.stderr) == (0, ""), run.stdout


class Reader(Shell):
    """Types a page's commands, in a folder that has the `job.py` of deploy.md."""

    def __init__(self, folder):
        super().__init__(folder)
        (folder / "job.py").write_text(blocks("docs/deploy.md", "python")[0].code)

    def type(self, commands):
        path = f"{COMMANDS}{os.pathsep}{os.environ['PATH']}"
        return self.start(shutil.which("bash"), "-ec", commands, env={"PATH": path})


@pytest.fixture
def reader(tmp_path):
    started = Reader(tmp_path)
    yield started
    started.close()


def commands(page, containing):
    """The first shell block of a page that has these words."""
    found = blocks(f"docs/{page}", "sh", "console")
    return next(block.code for block in found if containing in block.code).strip()


def test_the_first_example_counts_the_readmes_words(reader):
    for name in ("examples", "README.md"):
        (reader.folder / name).symlink_to(ROOT / name)
    count, word = reader.type(commands("install.md", "word_count")).output()[0].split()
    assert int(count) == re.findall(r"\w+", PAGES["README.md"].lower()).count(word)


@pytest.mark.slow
def test_a_job_goes_from_a_laptop_to_a_cluster(reader):
    answer = "333334 multiples of three"
    assert f"`{answer}`" in PAGES["docs/deploy.md"]
    assert reader.type(commands("deploy.md", "submit job.py")).output() == [answer]

    start = commands("deploy.md", "minispark-master").replace("10.0.0.1", "127.0.0.1")
    url = reader.type(f"{start} --port 0").logged("listening")["url"]

    def step(containing):
        return commands("deploy.md", containing).replace("spark://10.0.0.1:7077", url)

    for _ in range(2):  # Cluster mode needs two cores, and this machine may have one.
        reader.type(step("minispark-worker")).logged("registered")
    assert reader.type(step("7077 job.py")).output() == [answer]

    launch, *questions = step("--deploy-mode cluster").splitlines()
    (driver,) = reader.type(f"{launch}\necho $id").output()
    status, logs = (line.replace("$id", driver) for line in questions)
    wait_for(lambda: "FINISHED" in "".join(reader.type(status).output()), 60)
    assert answer in reader.type(logs).output()


@pytest.mark.slow
def test_the_history_server_shows_a_finished_job(reader):
    history = reader.type(commands("ui.md", "minispark-history") + " --port 0")
    link = history.until(lambda: re.search(r"(http://\S+)\n", history.out))[1]
    (application,) = Client(link).json("/api/v1/applications?status=completed")
    assert application["name"] == "job.py"


@pytest.mark.slow
def test_a_job_gives_the_same_output_under_chaos(reader):
    command = commands("testing.md", "minispark-chaos").replace("--runs 20", "--runs 1 --seed 0")
    assert "same output" in "".join(reader.type(command).output())


def test_the_python_prompt_answers_as_shown(reader):
    start, *typed, shown = commands("shell.md", "minispark-shell").splitlines()
    *statements, expression = (line.removeprefix(">>> ") for line in typed)
    script = "\n".join([*statements, f"print({expression})"])
    assert reader.type(f"{start.removeprefix('$ ')} <<'END'\n{script}\nEND").output() == [shown]


@pytest.mark.slow
def test_the_sql_prompt_reads_the_table_of_the_catalogs_page(reader, submit):
    assert submit(blocks("docs/catalog.md", "python")[0].code).returncode == 0
    command, shown = commands("shell.md", "minispark-sql").splitlines()
    assert reader.type(command.removeprefix("$ ")).output() == [shown]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("psql"), reason="psql is not installed")
def test_psql_queries_the_sql_server(reader):
    serve = commands("sql-server.md", "minispark-sql-server")
    port = reader.type(f"{serve} --port 0").logged("listening")["port"]
    connect, query, *shown = commands("sql-server.md", "psql").splitlines()
    connect = connect.removeprefix("$ ").replace("15432", str(port))
    answer = reader.type(f"{connect} <<'END'\n{query.removeprefix('default=> ')}\nEND").output()
    assert [line.rstrip() for line in answer if line] == shown
