"""A plain HTTP client, and applications made of records for what a quick job cannot show."""

import contextlib
import http.client
import json
import threading
import time
from typing import NamedTuple
from urllib.parse import urlsplit

import lxml.html

from minispark.ui import records as r
from minispark.ui.folding import Folder
from minispark.ui.task_table import Metrics

HOSTILE = "<img src=x onerror=\"document.title='hacked'\">'</pre></title></svg>"


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


class Client:
    """Asks the server of a printed link, with its token unless told otherwise."""

    def __init__(self, link, tls=None):
        self.link, self._tls = link, tls
        self.parts = urlsplit(link)
        self.token = self.parts.query.removeprefix("token=")

    def ask(self, path, method="GET", **headers):
        place = (self.parts.hostname, self.parts.port)
        connection = (
            http.client.HTTPSConnection(*place, timeout=60, context=self._tls)
            if self._tls
            else http.client.HTTPConnection(*place, timeout=60)
        )
        with contextlib.closing(connection):
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def get(self, path, **headers):
        return self.ask(path, Authorization=f"Bearer {self.token}", **headers)

    def text(self, path):
        answer = self.get(path)
        assert answer.status == 200, (path, answer.text)
        return answer.text

    def json(self, path):
        return json.loads(self.text(path))

    def page(self, path):
        return lxml.html.fromstring(self.text(path))

    def crawl(self, start="/"):
        """Every page that links lead to, by path. No link may be broken."""
        pages, waiting = {}, [start]
        for path in waiting:
            pages[path] = self.page(path)
            for link in pages[path].xpath("//main//a/@href | //header//a/@href"):
                target = urlsplit(link)
                if target.path and not target.netloc and target.path not in waiting:
                    waiting.append(target.path)
        return pages


class Recorded:
    """A source whose every text is `text`. It has one of each thing that the pages show."""

    def __init__(self, text="text", tasks=3):
        self._folder, self._text, self.now = Folder(), text, time.time() - 60
        self._lock = threading.Lock()
        site, now = f"map at /jobs/{text.replace('/', '')}:1", self.now
        rdds = (r.Rdd(0, site, tasks, cache_id=0),)
        self.add(
            r.ApplicationStarted(now, "app", text, text, text, {text: text}, {text: text}),
            r.ExecutorStarted(now, "0", text, text, 1, 1 << 30, 1 << 29),
            r.ExecutorStarted(now, "1", text, text, 1, 1 << 30, 1 << 29),
            r.ExecutorEnded(now, "1", text, True),
            r.SqlStarted(now, 0, text, site, text, text),
            r.SqlPlanned(now, 0, (r.PlanNode(0, text, text, ()),)),
            r.CacheDescribed(now, 0, 0, text, text, tasks),
            r.BlockStored(now, 0, 0, "0", 100),
            r.StageDescribed(now, 0, site, tasks, (), rdds, text),
            r.JobStarted(now, 0, site, text, text, (text,), 0, (0,), text),
            r.StageStarted(now, 0, 0, 0, tasks),
            *self.task(0, 0, status=r.FAILED),
        )

    def task(self, task_id, partition, seconds=0.0001, status=r.SUCCESS):
        started, self.now = self.now, self.now + seconds
        error = f"Error\n{self._text}" if status == r.FAILED else ""
        return (
            r.TaskStarted(started, task_id, 0, partition, 0, "0"),
            r.TaskEnded(self.now, task_id, 0, status, Metrics(input_rows=partition), (), error),
        )

    def stream(self, batches=3):
        text, now = self._text, self.now
        self.add(r.StreamStarted(now, "run", text, text, (text,), text))
        for n in range(batches):
            batch = r.Progress(n, now + 2 * n, 0.25, 1000 * n, 7, 40, 2048, 0, now - 30)
            self.add(r.StreamProgressed(now, "run", batch))

    def add(self, *records):
        with self._lock:
            self._folder.add(records)

    @contextlib.contextmanager
    def reading(self):
        with self._lock:
            yield self._folder.application

    def executor_log(self, executor_id):
        return self._text
