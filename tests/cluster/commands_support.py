"""The installed commands as processes, started the way a user starts them."""

import contextlib
import json
import os
import subprocess
import textwrap

import psutil
from support import COMMANDS, wait_for

from minispark.testing.daemon_set import leftovers, marked_processes

MARK = "MINISPARK_TEST_SHELL"


class Command:
    """A running command whose output goes to files."""

    def __init__(self, words, stem, **options):
        self._out, self._err = stem.with_suffix(".out"), stem.with_suffix(".err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(
                words, stdin=subprocess.PIPE, **{"stdout": out, "stderr": err, **options}
            )

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return self._err.read_text()

    def events(self, name):
        whole_lines = self.err.split("\n")[:-1]
        return [entry for entry in map(json.loads, whole_lines) if entry["event"] == name]

    def until(self, condition):
        def holds():
            ended = self.process.poll() is not None
            result = condition()
            assert result or not ended, f"it ended early:\n{self.out}\n{self.err}"
            return result

        try:
            return wait_for(holds, 60)
        except AssertionError as error:
            error.add_note(f"{self.out}\n{self.err}")
            raise

    def logged(self, name, count=1):
        return self.until(lambda: self.events(name)[count - 1 :])[0]

    def printed(self, text):
        self.until(lambda: text in self.out + self.err)

    def go_on(self):
        """Answer the script's `input()`."""
        self.process.stdin.write(b"\n")
        self.process.stdin.flush()

    def wait(self):
        return self.process.wait(60)

    def output(self):
        assert self.wait() == 0, self.err
        return self.out.splitlines()


class Shell:
    """Starts commands, and knows every process and scratch file that came of them."""

    def __init__(self, folder):
        self.folder = folder
        self.scratch = folder / "scratch"
        self.scratch.mkdir()
        self._commands = []

    def start(self, name, *arguments, prefix=(), env=None, **options):
        environment = {
            **os.environ,
            MARK: str(self.folder),
            "TMPDIR": str(self.scratch),
            "PYTHONUNBUFFERED": "1",
            **(env or {}),
        }
        words = [*prefix, COMMANDS / name, *map(str, arguments)]
        stem = self.folder / f"command-{len(self._commands)}"
        self._commands.append(Command(words, stem, env=environment, cwd=self.folder, **options))
        return self._commands[-1]

    def master(self, *arguments, port=0):
        master = self.start("minispark-master", "--port", port, *arguments)
        master.url = master.logged("listening")["url"]
        master.port = int(master.url.rpartition(":")[2])
        return master

    def worker(self, master, *arguments, cores=1):
        worker = self.start("minispark-worker", master.url, "--cores", cores, *arguments)
        worker.logged("registered")
        return worker

    def submit(self, url, script, *options):
        """Run a script in which `sc` exists already."""
        path = self.folder / f"job{len(self._commands)}.py"
        start = "import os, time\nfrom pyspark import SparkContext\nsc = SparkContext()\n"
        path.write_text(start + textwrap.dedent(script))
        return self.start("minispark-submit", "--master", url, *options, path)

    def processes(self):
        return marked_processes(MARK, str(self.folder))

    def leftovers(self):
        return leftovers(MARK, str(self.folder), lambda: list(self.scratch.iterdir()))

    def close(self):
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()
        for command in self._commands:
            command.process.kill()
            command.process.wait()
            command.process.stdin.close()
