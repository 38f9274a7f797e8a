"""Who can see the pages, and what listening costs a job."""

import socket
import ssl
import urllib.request

import pytest
from web_support import HOSTILE, Client, Recorded

from minispark import SparkConf, SparkContext
from minispark.configs.settings import Settings
from minispark.rpc.credential import create_credential
from minispark.ui.web.app_ui import AppUi

PATHS = ("/", "/stages/0", "/executors/0/log", "/api/v1/applications", "/metrics", "/nothing")


def test_f56_nothing_is_shown_without_the_token(serve):
    ui, other = serve(Recorded("private")), serve(Recorded())
    assert ui.parts.hostname == "127.0.0.1"
    for path in PATHS:
        for answer in (
            ui.ask(path),
            ui.ask(path, Accept="text/html"),
            ui.ask(f"{path}?token="),
            ui.ask(f"{path}?token=%C3%A9"),
            ui.ask(f"{path}?token={other.token}"),
            ui.ask(path, Authorization=f"Bearer {ui.token[:-1]}"),
            ui.ask(path, Cookie=f"minispark-{ui.parts.port}={other.token}"),
        ):
            assert answer.status == 401
            assert "private" not in answer.text


def test_a_browser_trades_the_token_for_a_cookie_of_that_port(serve):
    ui = serve(Recorded())
    answer = ui.ask(f"/stages?sort=id&token={ui.token}", Accept="text/html")
    assert answer.headers["Location"] == f"http://{ui.parts.netloc}/stages?sort=id"
    cookie, *attributes = answer.headers["Set-Cookie"].split("; ")
    assert cookie == f"minispark-{ui.parts.port}={ui.token}"
    assert {"HttpOnly", "SameSite=Lax"} <= set(attributes)
    page = ui.ask("/stages", Cookie=cookie)
    assert page.status == 200
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert ui.token not in ui.text(f"/stages?token={ui.token}")


def test_a_script_can_append_a_path_to_the_link(serve):
    link = serve(Recorded()).link
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for status, has_jobs in (("running", True), ("failed", False)):
        with direct.open(f"{link}/api/v1/applications/app/jobs?status={status}") as answer:
            assert (b"jobId" in answer.read()) == has_jobs


def test_f60_other_names_and_other_methods_are_refused(serve):
    ui = serve(Recorded())
    for host in ("rebound.invalid", "localhost.rebound.invalid:80", "127.0.0.1.invalid", "", "[:"):
        assert ui.get("/", Host=host).status in (400, 421)
    for tunnel in ("localhost:9000", "127.0.0.1:9000", "[::1]:9000"):
        assert ui.get("/", Host=tunnel).status == 200
    assert ui.ask("/jobs", "POST", Authorization=f"Bearer {ui.token}").status == 405


def test_f59_every_text_stays_text_on_every_page(serve):
    source = Recorded(HOSTILE)
    source.stream()
    ui = serve(source)
    pages = ui.crawl()
    assert {"/sql/0", "/storage/0", "/streaming/run", "/executors/0/log"} <= set(pages)
    for path, page in pages.items():
        assert not page.xpath("//*[@onerror] | //*[@style] | //script[not(@src)]"), path
        assert "<img src=x" in page.find(".//main").text_content(), path
        assert all(url.startswith("/static/") for url in page.xpath("//@src | //link/@href"))
    for path in ("/streaming/%3Cimg%20src=x%3E", "/stages/0?executor=%3Cimg%20src=x%3E"):
        answer = ui.get(path, Accept="text/html")
        assert "&lt;img src=x" in answer.text
        assert "<img src=x" not in answer.text
        assert "default-src 'none'; script-src 'self';" in answer.headers["Content-Security-Policy"]


def test_f61_bad_paths_and_parameters_get_a_refusal_that_says_why(serve, capfd):
    ui = serve(Recorded())
    for path in ("/static/../server.py", "/static/..%2Fserver.py", "/executors/..%2F..%2Fx/log"):
        assert ui.get(path).status in (403, 404)
    assert ui.get(f"/jobs/{'9' * 5000}").status == 404
    assert "There is no job 7." in ui.get("/jobs/7").text
    for query in ("page=x", "sort=__class__", "order=up", "show=some", "task=-1"):
        answer = ui.get(f"/stages/0?{query}")
        assert answer.status == 400
        assert query.partition("=")[0] in answer.text
    with socket.create_connection((ui.parts.hostname, ui.parts.port)) as connection:
        connection.sendall(b"\x16\x03\x01 no HTTP\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    assert ui.get("/stages/0?page=999").status == 200
    assert capfd.readouterr().err == ""


def test_f62_no_page_and_no_json_shows_a_secret():
    conf = SparkConf().setMaster("local[1]").set("spark.db.password", "swordfish-42")
    with SparkContext(conf=conf) as sc:
        sc.setJobDescription("load postgresql://me:swordfish-42@db/sales")
        sc.range(1).count()
        ui = Client(sc.uiWebUrl)
        api = f"/api/v1/applications/{sc.applicationId}"
        shown = [ui.text(path) for path in (*ui.crawl(), f"{api}/environment", f"{api}/jobs")]
    assert "spark.db.password" in "".join(shown)
    assert "swordfish" not in "".join(shown)
    assert ui.token not in "".join(shown)


def test_leaving_loopback_needs_a_certificate():
    with pytest.raises(OSError, match="need a certificate"):
        AppUi(Recorded(), Settings({"spark.ui.host": "0.0.0.0", "spark.ui.port": "0"}))
    with pytest.raises(OSError, match="not a PEM file"):
        AppUi(Recorded(), Settings({"spark.ui.certificate": __file__, "spark.ui.port": "0"}))


def test_with_a_certificate_the_pages_speak_only_https(serve, tmp_path):
    create_credential(pem := str(tmp_path / "pem"))
    trusting = ssl.create_default_context(cafile=pem)
    trusting.check_hostname = False
    trusting.verify_flags &= ~ssl.VERIFY_X509_STRICT
    ui = serve(Recorded(), {"spark.ui.certificate": pem}, trusting)
    assert ui.link.startswith("https://")
    assert "Secure" in ui.ask(f"/?token={ui.token}", Accept="text/html").headers["Set-Cookie"]
    assert ui.get("/", Host="rebound.invalid").status == 421
    with pytest.raises(ConnectionError):
        Client(ui.link).get("/")


@pytest.mark.parametrize("visited", [False, True])
def test_a_taken_port_is_passed_over_and_a_stopped_one_is_closed(serve, visited):
    taken = serve(Recorded()).parts.port
    ui = AppUi(Recorded(), Settings({"spark.ui.port": str(taken)}))
    client = Client(ui.url)
    assert taken < client.parts.port <= taken + 16
    if visited:
        client.text("/")
    ui.stop()
    ui.stop()
    with pytest.raises(ConnectionRefusedError):
        client.get("/")


def test_no_web_library_is_loaded_before_the_first_request(submit):
    run = submit("""
        import sys
        from pyspark import SparkContext

        sc = SparkContext()
        sc.range(2).count()
        print(sc.uiWebUrl[:17], {"aiohttp", "jinja2", "prometheus_client"} & set(sys.modules))
    """)
    assert (run.stdout, run.stderr) == ("http://127.0.0.1: set()\n", "")
