"""Each rule changes the plan as it says, and leaves the rows alone."""

import pytest

from minispark.catalyst import plans
from minispark.catalyst.optimizer.rules import rule
from minispark.errors import AnalysisException
from minispark.sql import SparkSession

pytestmark = pytest.mark.shared_context


@pytest.fixture
def spark(sc):
    session = SparkSession(sc).newSession()
    for name, rows in {"large": 1000, "medium": 100, "small": 10}.items():
        session.range(rows).toDF(name[0]).createOrReplaceTempView(name)
    yield session
    session.experimental.extraOptimizations.clear()


@pytest.fixture
def optimized(spark, capsys):
    def text(query):
        spark.sql(query).explain("extended")
        return capsys.readouterr().out.split("== Optimized Logical Plan ==")[1].split("==")[0]

    return text


def above(upper, lower):
    return lambda plan: upper in plan and lower in plan[plan.rindex(upper) :]


def count(word, times):
    return lambda plan: plan.count(word) == times


RULES = {
    "fold_constants": ("SELECT l FROM large WHERE 1 + 1 = 2", count("Filter", 0)),
    "prune_columns": ("SELECT c FROM (SELECT count(l) c, max(l) FROM large)", count("max(", 0)),
    "merge_projections": (
        "SELECT x * 2 FROM (SELECT id + 1 AS x FROM range(5))",
        count("Project", 1),
    ),
    "flatten_unions": (
        "SELECT * FROM range(1) UNION ALL (SELECT * FROM range(2) UNION ALL SELECT * FROM "
        "range(3))",
        count("Union", 1),
    ),
    "factor_disjunctions": (
        "SELECT * FROM large, small WHERE (l = s AND l > 7) OR (l = s AND s < 2)",
        count(" = ", 1),
    ),
    "push_filters": (
        "SELECT * FROM large LEFT JOIN small ON l = s WHERE l < 5",
        above("Join", "Filter"),
    ),
    "drop_sorts": ("SELECT sum(l) FROM (SELECT l FROM large ORDER BY l)", count("Sort", 0)),
    "reorder_joins": (
        "SELECT * FROM small JOIN large ON l = s",
        above("AS l#", "AS s#"),
    ),
    "push_semi_joins": (
        "SELECT * FROM large, medium WHERE l > m AND m IN (SELECT s FROM small)",
        lambda plan: above("inner", "semi")(plan.lower()),
    ),
    "push_limits": (
        "SELECT l + 1 FROM (SELECT l FROM large ORDER BY l DESC) LIMIT 3",
        above("+ 1", "Limit"),
    ),
}


@pytest.mark.parametrize("name", RULES)
def test_a_rule_does_its_job_unless_it_is_excluded(spark, optimized, name):
    query, is_done = RULES[name]
    plan, rows = optimized(query), sorted(spark.sql(query).collect())
    assert is_done(plan), plan
    spark.conf.set("spark.sql.optimizer.excludedRules", name)
    assert not is_done(optimized(query))
    assert sorted(spark.sql(query).collect()) == rows


def test_a_correlated_subquery_becomes_one_join(optimized):
    plan = optimized("SELECT * FROM large WHERE l > (SELECT max(s) FROM small WHERE s = l)")
    assert (plan.count("Join"), plan.count("Range")) == (1, 2)


def test_a_users_rule_applies_to_every_query(spark):
    @rule()
    def at_most_two(plan):
        return plan.changed(count=2) if isinstance(plan, plans.Limit) and plan.count > 2 else plan

    spark.experimental.extraOptimizations = [at_most_two]
    assert len(spark.sql("SELECT * FROM large LIMIT 50").collect()) == 2


def test_a_users_rule_that_loses_columns_is_named(spark):
    def careless(plan):
        return plans.Project((), plan)

    spark.experimental.extraOptimizations.append(careless)
    with pytest.raises(AnalysisException, match="careless"):
        spark.table("small").collect()
