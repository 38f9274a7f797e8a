"""The pages in a real browser, used by clicking."""

import signal

import psutil
import pytest
from web_support import HOSTILE, Recorded

from minispark import TaskContext
from minispark.ui import records

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.slow


def run_skewed_join(sc):
    """Nine orders in ten are of one customer, and the first task kills its own executor."""

    def kill_executor_once(partition, rows):
        if partition == 0 and TaskContext.get().attemptNumber() == 0:
            template = psutil.Process().parent()
            executor = template.parent()
            assert "executor" in " ".join(executor.cmdline())
            executor.kill()
            signal.pause()
        return rows

    orders = (
        sc.range(100_000, numSlices=8).map(lambda n: (0 if n % 10 else n // 10 % 64, n)).cache()
    )
    customers = sc.parallelize([(n, f"customer {n}") for n in range(64)], 2)
    orders.count()
    assert orders.mapPartitionsWithIndex(kill_executor_once).join(customers, 8).count() == 100_000


# With one executor, it is certain that the cache dies with it.
@pytest.mark.cluster(workers=1)
def test_the_skew_the_failed_attempt_and_the_recomputed_tasks_are_found_by_clicking(
    cluster, sc, tab
):
    run_skewed_join(sc)
    tab.goto(sc.uiWebUrl)
    assert "token" not in tab.url

    tab.get_by_role("link", name="One task has 91% of this stage's rows").click()
    heaviest = tab.locator("#tasks tbody tr").first
    expect(heaviest).to_have_class("chosen")
    expect(heaviest).to_contain_text("91,258")
    expect(heaviest).to_be_in_viewport()

    tab.get_by_role("link", name="Jobs", exact=True).click()
    tab.locator("#job-1").get_by_role("link").click()
    tab.locator("#graph").get_by_role("link").filter(has_text="1 failed").click()
    failure = tab.locator("#failures tr").first
    expect(failure).to_contain_text("partition 0")
    expect(failure).to_contain_text("was lost while it ran")
    expect(tab.locator("#timeline rect.bad")).to_have_count(1)

    tab.get_by_role("link", name="This stage recomputed").click()
    rows = tab.locator("#tasks tbody tr")
    expect(tab.locator("#show-recomputed")).to_have_attribute("aria-current", "true")
    expect(rows).to_have_count(8)
    expect(rows.filter(has_text="Recomputed")).to_have_count(8)

    tab.get_by_role("link", name="Jobs", exact=True).click()
    tab.locator("#findings li").first.get_by_role("link", name="was lost").click()
    expect(tab.locator("tr:target")).to_contain_text("Lost")
    tab.locator("tr:target").get_by_role("link", name="Log").click()
    expect(tab.get_by_role("heading")).to_contain_text("Log of executor")

    sc.stop()
    expect(tab.get_by_role("status")).to_contain_text("no longer answers")


def test_an_update_keeps_scroll_selection_focus_and_opened_details(serve, tab):
    source = Recorded(HOSTILE, tasks=50)
    for n in range(30):
        source.add(*source.task(n + 1, n))
    tab.goto(serve(source).link.replace("/?", "/stages/0?sort=id&"))
    details = tab.locator("#error-0")
    details.locator("summary").focus()
    tab.keyboard.press("Enter")
    details.locator("pre").select_text()
    details.locator("summary").focus()
    state = "[getSelection().toString().trim(), document.activeElement.tagName, document.title]"
    before = tab.evaluate(state)
    assert before == [f"Error\n{HOSTILE}", "SUMMARY", "Stage 0 · minispark"]

    # The new rows go above it.
    source.add(*source.task(31, 30), *source.task(32, 31, status=records.FAILED))
    expect(tab.locator("#tasks tbody tr").first).to_have_id("task-32")
    expect(details.locator("pre")).to_be_visible()
    expect(details.locator("summary")).to_be_in_viewport()
    assert tab.evaluate(state) == before


def test_the_token_can_be_typed_and_two_applications_stay_open(serve, tab):
    first, second = serve(Recorded("first")), serve(Recorded("second"))
    tab.goto(first.link)
    tab.goto(f"http://{second.parts.netloc}/executors")
    tab.get_by_label("Token").fill(second.token)
    tab.keyboard.press("Enter")
    expect(tab).to_have_title("Executors of second · minispark")
    tab.goto(f"http://{first.parts.netloc}/")
    expect(tab).to_have_title("Jobs of first · minispark")
    assert tab.evaluate("document.cookie") == ""
