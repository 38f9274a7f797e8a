import pytest
import uvloop
from commands_support import Shell


@pytest.hookimpl(optionalhook=True)
def pytest_asyncio_loop_factories(config, item):
    return {"uvloop": uvloop.new_event_loop}


@pytest.fixture
def shell(tmp_path):
    started = Shell(tmp_path)
    yield started
    started.close()
