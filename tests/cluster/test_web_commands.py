"""The pages of minispark-master and of minispark-history, from the real commands."""

import gzip
import signal

from support import wait_for
from web_support import HOSTILE, Client


def test_the_master_shows_workers_and_applications_through_their_lives(shell):
    master = shell.master("--webui-port", 0)
    ui = Client(master.logged("web page")["url"])
    assert ui.ask("/json").status == 401
    assert "No workers" in ui.text("/")

    script = """
        print(sc.uiWebUrl)
        sc.range(1).foreach(lambda _: print("<b>from a task</b>", flush=True))
        print("done")
        input()
    """
    job = shell.submit(master.url, script, "--name", HOSTILE)
    (waiting,) = wait_for(lambda: ui.json("/json/")["activeapps"])
    assert (waiting["name"], waiting["state"]) == (HOSTILE, "WAITING")

    shell.worker(master)
    job.printed("done")
    own = Client(job.out.split()[0])
    pages = ui.crawl()
    assert pages["/"].xpath(f"//a[@href='http://{own.parts.netloc}']/text()") == [HOSTILE]
    assert own.token not in ui.text("/") + ui.text("/json")
    (executor,) = own.json(f"/api/v1/applications/{waiting['id']}/executors")
    log_path = f"/executors/{executor['id']}/log"
    log = pages[f"/applications/{waiting['id']}{log_path}"]
    assert "<b>from a task</b>" in log.text_content()
    assert "<b>from a task</b>" in own.page(log_path).text_content()
    assert ui.get(f"/applications/{waiting['id']}/executors/..%2F0/log").status == 404
    assert 'minispark_applications{status="running"} 1.0' in ui.text("/metrics")
    assert [ui.json("/json")[name] for name in ("aliveworkers", "coresused")] == [1, 1]

    job.go_on()
    (ended,) = wait_for(lambda: ui.json("/api/v1/applications?status=completed"))
    assert ended["id"] == waiting["id"]
    assert HOSTILE in ui.page("/").get_element_by_id("finished").text_content()


def test_f62_the_master_shows_a_drivers_log_without_its_token(shell):
    master = shell.master("--webui-port", 0)
    ui = Client(master.logged("web page")["url"])
    shell.worker(master, cores=2)
    shell.submit(master.url, "print('UI at', sc.uiWebUrl)", "--deploy-mode", "cluster")
    (driver,) = wait_for(lambda: ui.json("/json")["completeddrivers"], 60)
    assert driver["state"] == "FINISHED"
    log = ui.crawl()[f"/drivers/{driver['id']}/log"].text_content()
    assert "UI at http://127.0.0.1:" in log
    assert "token=*********(redacted)" in log


def test_the_history_server_shows_each_log_and_explains_a_damaged_one(shell, tmp_path):
    folder = tmp_path / "events"
    logging = ("--conf", "spark.eventLog.enabled=true", "--conf", f"spark.eventLog.dir={folder}")
    for name in ("first", "second"):
        shell.submit(
            "local[1]", "sc.range(4, numSlices=3).sum()", "--name", name, *logging
        ).output()
    history = shell.start("minispark-history", folder, "--port", 0, "--retained", 1)
    history.printed("\n")
    ui = Client(history.out.strip())
    assert ui.ask("/").status == 401

    second, first = ui.json("/api/v1/applications?status=completed")
    assert (first["name"], second["name"]) == ("first", "second")
    pages = ui.crawl()
    for app in (first, second):
        assert (
            "sc.range(4, numSlices=3).sum()" in pages[f"/history/{app['id']}/jobs/0"].text_content()
        )
        assert ui.json(f"/api/v1/applications/{app['id']}/jobs/0")["numCompletedTasks"] == 3

    # Only the last one asked for is still loaded, so only the other meets its damage.
    for path in folder.iterdir():
        start = gzip.decompress(path.read_bytes()).splitlines(keepends=True)[:2]
        path.write_bytes(gzip.compress(b"".join(start) + b"nonsense\n"))
    assert ui.get(f"/history/{second['id']}/jobs").status == 200
    assert "is damaged at line 3" in ui.get(f"/history/{first['id']}/jobs").text
    assert ui.get("/history/..%2Fevents/jobs").status == 404

    history.process.send_signal(signal.SIGTERM)
    assert (history.wait(), history.err) == (0, "")


def test_the_history_server_names_a_folder_that_is_missing(shell, tmp_path):
    history = shell.start("minispark-history", tmp_path / "none", "--port", 0)
    assert history.wait() == 1
    assert f"The folder {tmp_path / 'none'} cannot be read" in history.err
