"""`minispark-chaos`: runs a job clean and then under faults, and compares what it prints."""

import contextlib
import difflib
import itertools
import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from ..actors.processes import describe_exit, python_command
from ..configs import table
from ..configs.units import duration, integer
from ..deploy.master_url import LocalCluster, parse_master
from ..errors import PySparkException
from ..testing.daemon_set import leftovers
from .daemon import checked
from .submit import job_parser, settings_of

_DEFAULT_CLUSTER = "local-cluster[2,1,1024]"
_MARK_VARIABLE = "MINISPARK_CHAOS_RUN"
_SHOWN_LINES = 12


class Run(NamedTuple):
    # None if it had to be stopped.
    status: int | None
    output: list[str]
    errors: list[str]
    seconds: float
    struck: list[str]
    tasks: int
    left: list[str]


class Job(NamedTuple):
    script: str
    arguments: list[str]
    settings: dict[str, str]
    folder: Path

    def run(self, seed: int | None, tasks: int, timeout_s: float | None) -> Run:
        """Run once, in a folder that has a link to each entry of the working folder."""
        work, temp, plan = self.folder / "work", self.folder / "temp", self.folder / "plan.json"
        for fresh in (work, temp):
            shutil.rmtree(fresh, ignore_errors=True)
            fresh.mkdir()
        for entry in Path.cwd().iterdir():
            (work / entry.name).symlink_to(entry)
        job = {"script": self.script, "arguments": self.arguments, "settings": self.settings}
        plan.write_text(json.dumps({**job, "seed": seed, "tasks": tasks}))
        environment = {
            "PYTHONHASHSEED": "0",
            **os.environ,
            "TMPDIR": str(temp),
            _MARK_VARIABLE: str(self.folder),
        }
        command = [*python_command("minispark.cli.chaos_run"), str(plan)]
        started, status = time.monotonic(), None
        with (
            (self.folder / "out").open("wb") as out,
            (self.folder / "err").open("wb") as err,
            contextlib.suppress(subprocess.TimeoutExpired),
        ):
            status = subprocess.call(
                command,
                cwd=work,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                timeout=timeout_s,
            )
        seconds = time.monotonic() - started
        facts = json.loads(plan.read_text())
        left = leftovers(_MARK_VARIABLE, str(self.folder), lambda: _staging_folders(work))
        output, errors = (
            (self.folder / name).read_text(errors="replace").splitlines() for name in ("out", "err")
        )
        return Run(
            status,
            output,
            errors,
            seconds,
            facts.get("struck", []),
            facts["tasks"],
            facts.get("left", []) + left,
        )


def _staging_folders(work: Path) -> list[Path]:
    return [
        Path(top, name)
        for top, names, _ in os.walk(work)
        for name in names
        if name.startswith(".minispark-staging")
    ]


def _judge(run: Run, clean: Run) -> tuple[str, list[str]]:
    """The verdict on a run, and the evidence."""
    if run.status is None:
        return "HANG", run.errors[-_SHOWN_LINES:]
    if run.status != 0:
        return f"FAILED: it {describe_exit(run.status)}", run.errors[-_SHOWN_LINES:]
    if run.output != clean.output:
        difference = difflib.unified_diff(
            clean.output, run.output, "clean", "faults", n=0, lineterm=""
        )
        return "DIFFERENT OUTPUT", list(itertools.islice(difference, _SHOWN_LINES))
    return ("LEFTOVERS", run.left) if run.left else ("same output", [])


def _compare(job: Job, seeds: range, timeout_s: float | None) -> list[int]:
    """Print a report, and return the seeds that went wrong."""
    clean = job.run(None, 0, timeout_s)
    verdict, evidence = _judge(clean, clean)
    if clean.status != 0 or clean.left:
        sys.exit("\n".join([f"minispark-chaos: even without faults: {verdict}", *evidence]))
    print(f"clean run: {clean.tasks} tasks, {len(clean.output)} lines of output", flush=True)
    bad, steady = [], None
    for seed in seeds:
        run = job.run(seed, clean.tasks, timeout_s or 60 + 10 * clean.seconds)
        verdict, evidence = _judge(run, clean)
        faults = ", ".join(run.struck) or "no fault struck"
        recomputed = max(run.tasks - clean.tasks, 0)
        print(f"seed {seed}: {verdict}; {faults}; {recomputed} tasks recomputed", flush=True)
        if verdict != "same output":
            bad.append(seed)
            print(*(f"    {line}" for line in evidence), sep="\n", flush=True)
        if verdict == "DIFFERENT OUTPUT" and steady is None:
            steady = job.run(None, 0, timeout_s).output == clean.output
            if not steady:
                print("    Two clean runs differ too, so the job's output is not repeatable.")
    return bad


def _without_seeds(options: list[str]) -> list[str]:
    own = ("--seed", "--runs")
    return [
        word
        for before, word in itertools.pairwise(["", *options])
        if before not in own and word.partition("=")[0] not in own
    ]


def main() -> None:
    """Exit with 0 if every run printed what the clean one did and left nothing behind."""
    parser = job_parser(
        "minispark-chaos", "Run a job clean and under faults, and compare its output."
    )
    parser.add_argument(
        "--seed", type=checked(integer(0)), help="of the first run (default: random)"
    )
    parser.add_argument("--runs", type=checked(integer(1)), default=5, help="default: %(default)s")
    parser.add_argument(
        "--timeout",
        type=checked(duration()),
        metavar="TIME",
        help="after which a run is a hang (default: a minute and ten times the clean run)",
    )
    options = parser.parse_args()
    settings = {table.MASTER.name: _DEFAULT_CLUSTER} | settings_of(parser, options)
    try:
        if not isinstance(parse_master(settings[table.MASTER.name]), LocalCluster):
            parser.error("it starts a cluster of its own: give --master as local-cluster[W,C,MB]")
    except PySparkException as error:
        parser.error(str(error))
    first = random.randrange(10**6) if options.seed is None else options.seed
    with tempfile.TemporaryDirectory(prefix="minispark-chaos-") as folder:
        job = Job(os.path.abspath(options.script), options.arguments, settings, Path(folder))
        bad = _compare(job, range(first, first + options.runs), options.timeout)
    print(f"{options.runs - len(bad)} of {options.runs} runs gave the clean run's output")
    if bad:
        given = sys.argv[1 : sys.argv.index(options.script, 1)]
        replay = [*_without_seeds(given), "--seed", str(bad[0]), "--runs", "1"]
        print("Replay: minispark-chaos", shlex.join([*replay, options.script, *options.arguments]))
        sys.exit(1)


if __name__ == "__main__":
    main()
