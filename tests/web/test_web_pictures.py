"""Graphs, timelines, charts and long tables."""

from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st
from web_support import Recorded

from minispark.ui.web.layout import Node, lay_out


@settings(max_examples=60)
@given(st.lists(st.sets(st.integers(0, 12), max_size=3), max_size=12), st.booleans())
def test_boxes_never_overlap_and_come_after_their_inputs(inputs, sideways):
    nodes = [
        Node(n, [each for each in own if each < n], "", lines=[""] * len(own))
        for n, own in enumerate(inputs)
    ]
    picture = lay_out(nodes, sideways=sideways)
    for box in picture.boxes:
        assert 0 <= box.x <= picture.width - box.width
        assert 0 <= box.y <= picture.height - box.height
        for source in (picture.boxes[each] for each in box.node.inputs):
            assert source.x + source.width < box.x if sideways else source.y + source.height < box.y
    for a, b in combinations(picture.boxes, 2):
        is_beside = a.x + a.width < b.x or b.x + b.width < a.x
        assert is_beside or a.y + a.height < b.y or b.y + b.height < a.y


def test_a_huge_stage_has_a_small_page_that_still_shows_its_straggler(serve):
    source = Recorded(tasks=20_000)
    for n in range(20_000):
        source.add(*source.task(n + 1, n, seconds=0.5 if n == 12_344 else 0.0001))
    ui = serve(source)

    def listed(query):
        rows = ui.page(f"/stages/0?{query}").xpath("//section[@id='tasks']//tbody/tr/td[1]/text()")
        return list(map(int, rows))

    page = ui.page("/stages/0")
    bars = page.xpath("//section[@id='timeline']//rect/title/text()")
    assert len(bars) < 2000
    assert "Task 12345: 500 ms" in bars
    assert len(page.xpath("//section[@id='timeline']//rect[@class='bad']")) == 1
    assert listed("page=2") == list(range(100, 200))
    assert listed("task=12345") == list(range(12_300, 12_400))
    assert listed("sort=duration")[0] == 12_345
    assert listed("sort=input_rows")[:2] == [20_000, 19_999]
    assert listed("show=failed") == [0]


def test_the_streaming_tab_appears_with_the_first_query(serve):
    source = Recorded()
    ui = serve(source)
    assert "Streaming" not in ui.text("/")
    source.stream()
    assert "Streaming" in ui.text("/")
    charts = ui.page("/streaming/run").xpath("//figcaption")
    assert {caption[0].text: caption[1].text for caption in charts} == {
        "Input rate": "1,000 rows/s",
        "Batch time": "250 ms",
        "State rows": "40",
        "State size": "2 KiB",
        "Watermark behind the clock": "34 s",
    }
    assert 'query="text"} 2048.0' in ui.text("/metrics")
