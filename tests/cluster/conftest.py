import pytest
import uvloop
from commands_support import Shell


def _bounded_loop():
    # uvloop swallows what pytest-timeout raises, so a test that hangs would never end.
    loop = uvloop.new_event_loop()
    loop.call_later(60, loop.stop)
    return loop


@pytest.hookimpl(optionalhook=True)
def pytest_asyncio_loop_factories(config, item):
    return {"uvloop": _bounded_loop}


@pytest.fixture
def shell(tmp_path):
    started = Shell(tmp_path)
    yield started
    started.close()
