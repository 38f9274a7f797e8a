import contextlib

import pytest
from server_support import Raw, running_server

SHOP = """
CREATE DATABASE shop;
CREATE TABLE shop.order_lines (
    id BIGINT COMMENT 'the key', item STRING, price DECIMAL(10, 2), day DATE, tags ARRAY<STRING>
) COMMENT 'what was sold';
INSERT INTO shop.order_lines VALUES
    (1, 'tea', 2.50, DATE '2024-02-29', array('hot', 'a,b')), (2, 'café', NULL, NULL, NULL);
CREATE VIEW shop.items AS SELECT item FROM shop.order_lines
"""


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "scratch").mkdir()
    options = "--master", "local[2]", "--conf", f"spark.local.dir={folder / 'scratch'}"
    with running_server(folder, *options) as running:
        with running.connect() as connection:
            connection.execute(SHOP)
        yield running
        assert "internal error" not in running.log()
        assert "Traceback" not in running.log()


@pytest.fixture
def db(server):
    with contextlib.closing(server.connect()) as connection:
        yield connection


@pytest.fixture
def raw(db):
    with contextlib.closing(Raw(db)) as client:
        yield client
