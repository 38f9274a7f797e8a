"""The examples give the right answers."""

from collections import Counter

import pytest
from support import ROOT


def example(name):
    return (ROOT / "examples" / name).read_text()


def test_word_count_lists_the_most_common_words_first(submit, tmp_path):
    (tmp_path / "text.txt").write_text("To be, or not\nto BE. To\n")
    run = submit(example("word_count.py"), arguments=["text.txt"])
    assert run.stdout.splitlines() == ["3 to", "2 be", "1 not", "1 or"]


@pytest.mark.parametrize(
    "name", ["dataframes.py", "join_squares.py", "streaming_counts.py", "word_count.py"]
)
def test_an_example_without_its_arguments_says_how_it_is_used(submit, name):
    run = submit(example(name))
    assert run.returncode == 1
    assert f"Usage: {name}" in run.stderr


def test_pagerank_agrees_with_a_plain_loop(submit):
    links = {
        "home": ["docs", "blog"],
        "docs": ["home"],
        "blog": ["home", "docs"],
        "about": ["home"],
    }
    ranks = dict.fromkeys(links, 1.0)
    for _ in range(20):
        ranks = {
            page: 0.15 + 0.85 * sum(ranks[p] / len(to) for p, to in links.items() if page in to)
            for page in links
        }
    expected = [f"{ranks[page]:.3f} {page}" for page in sorted(ranks, key=ranks.get, reverse=True)]
    assert submit(example("pagerank.py")).stdout.splitlines() == expected


@pytest.mark.parametrize(("arguments", "divisor"), [([], 10), (["3"], 3)])
def test_join_squares_saves_the_multiples(submit, tmp_path, arguments, divisor):
    run = submit(example("join_squares.py"), arguments=["out", *arguments])
    expected = [str((x, 2 * x * x + 1)) for x in range(1000) if (2 * x * x + 1) % divisor == 0]
    parts = sorted((tmp_path / "out" / "multiples").glob("part-*"))
    assert "".join(part.read_text() for part in parts).splitlines() == expected
    assert run.stdout == f"{len(expected)} of 1000 sums are multiples of {divisor}\n"
    assert (tmp_path / "out" / "multiples" / "_SUCCESS").exists()


def test_dataframes_finds_each_shops_best_day(submit):
    tenths = Counter()
    for n in range(100_000):
        tenths[n % 3, n % 31] += n % 997
    best = [
        max((total, day) for (own, day), total in tenths.items() if own == shop)
        for shop in range(3)
    ]
    expected = [
        [str(shop), f"2024-01-{day + 1:02}", f"{total / 10:.2f}"]
        for shop, (total, day) in enumerate(best)
    ]
    lines = submit(example("dataframes.py"), arguments=["sales"]).stdout.splitlines()
    assert [line.replace("|", " ").split() for line in lines[3:6]] == expected


def test_streaming_counts_gives_each_minute_once_it_is_over(submit, tmp_path):
    (tmp_path / "visits").mkdir()
    times = ["12:00:10", "12:00:50", "12:01:40"]
    lines = [f'{{"page": "home", "time": "2024-01-01T{time}Z"}}\n' for time in times]
    (tmp_path / "visits" / "a.json").write_text("".join(lines))
    run = submit(example("streaming_counts.py"), arguments=["visits", "out"], env={"TZ": "UTC"})
    assert run.stdout.splitlines()[3:-2] == ["|2024-01-01 12:00:00|home|    2|"]


@pytest.mark.slow
def test_recommender_finds_the_rank_and_each_users_genre(submit):
    settings, *users = submit(example("recommender.py")).stdout.splitlines()
    assert settings.startswith("rank=6 ")
    genres = [[int(artist) % 6 for artist in line.split()[2:]] for line in users]
    assert genres == [[user] * 5 for user in range(3)]


@pytest.mark.slow
def test_text_classification_saves_a_model_that_knows_the_topics(submit):
    score, *guesses = submit(example("text_classification.py"), arguments=["m"]).stdout.splitlines()
    assert float(score.split()[-1]) > 0.85
    assert guesses == ["space: The rocket is in orbit!", "cooking: Bake it with garlic."]
