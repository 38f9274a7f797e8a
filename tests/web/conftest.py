import contextlib
import os
import shutil

import pytest
from web_support import Client

from minispark.configs.settings import Settings
from minispark.ui.web.app_ui import AppUi

CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture
def serve():
    """Serves a source until the test ends, and gives a client of it."""
    with contextlib.ExitStack() as stack:

        def start(source, settings=None, tls=None):
            ui = AppUi(source, Settings({"spark.ui.port": "0", **(settings or {})}))
            stack.callback(ui.stop)
            return Client(ui.url, tls)

        yield start


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        # Chromium does not start as root with its sandbox on.
        yield playwright.chromium.launch(
            executable_path=program, args=CHROMIUM_FLAGS, chromium_sandbox=os.geteuid() != 0
        )


@pytest.fixture
def tab(browser):
    """A browser's tab. A script error, or a breach of the content policy, fails the test."""
    with browser.new_context(viewport={"width": 1280, "height": 700}) as context:
        page, complaints = context.new_page(), []
        page.on("pageerror", complaints.append)
        page.on("console", lambda line: "Policy" in line.text and complaints.append(line.text))
        yield page
    assert not complaints
