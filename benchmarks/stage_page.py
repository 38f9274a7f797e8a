"""Print the seconds that the UI takes to give the page of a stage of 100,000 real tasks.

Usage: minispark-submit stage_page.py [TASKS]. The first request also loads the web libraries. With
Playwright installed and chromium on PATH, it also times a browser until the page has been drawn.
"""

import importlib.util
import json
import shutil
import sys
import time
import urllib.request

from pyspark import SparkContext

QUERIES = {"first": "", "again": "", "sorted": "&sort=duration", "last page": "&page=1000"}
DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def seconds_to_fetch(url: str) -> float:
    started = time.perf_counter()
    with urllib.request.urlopen(url) as answer:
        answer.read()
    return time.perf_counter() - started


def seconds_to_draw(url: str, chromium: str) -> float:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        tab = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
        started = time.perf_counter()
        tab.goto(url)
        tab.evaluate(DRAWN)
        return time.perf_counter() - started


tasks = int(sys.argv[1]) if sys.argv[1:] else 100_000
with SparkContext("local[2]") as sc:
    sc.parallelize(range(tasks), tasks).count()
    page = sc.uiWebUrl.replace("/?", "/stages/0?")
    seconds = {name: seconds_to_fetch(page + query) for name, query in QUERIES.items()}
    if (chromium := shutil.which("chromium")) and importlib.util.find_spec("playwright"):
        seconds["drawn in Chromium"] = seconds_to_draw(page, chromium)
    print(json.dumps({name: round(value, 3) for name, value in seconds.items()}))
