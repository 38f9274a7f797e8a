"""Metrics of the rows that pass some point of a query."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..catalyst import plans
from ..catalyst.errors import IllegalArgumentException, analysis_error
from ..catalyst.expressions import AggregateCall, Has
from ..errors import PySparkAssertionError
from .column import Column
from .refusals import value_error, wrong_type

if TYPE_CHECKING:
    from .dataframe import DataFrame


class Observation:
    """Give it to `DataFrame.observe`, run an action, and read `get`."""

    def __init__(self, name: str | None = None) -> None:
        if not isinstance(name, str | None):
            raise wrong_type("name", "a str", name)
        if name == "":
            raise IllegalArgumentException("VALUE_NOT_NON_EMPTY_STR", "The name cannot be empty.")
        self._name = name
        self._is_used = False
        self._first_run = threading.Lock()
        self._done = threading.Event()
        self._outcome: dict[str, Any] | BaseException = {}

    @property
    def get(self) -> dict[str, Any]:
        """The metrics by name. It waits for the first action on the observed DataFrame."""
        if not self._is_used:
            raise PySparkAssertionError("[NO_OBSERVE_BEFORE_GET] Call `DataFrame.observe` first.")
        self._done.wait()
        if isinstance(self._outcome, BaseException):
            raise self._outcome
        return dict(self._outcome)

    def _measure(self, metrics: DataFrame, _: plans.Plan) -> None:
        if not self._first_run.acquire(blocking=False):
            return
        try:
            self._outcome = metrics.collect()[0].asDict()
        except BaseException as error:
            self._outcome = error
            raise
        finally:
            self._done.set()


def observe(self: DataFrame, observation: Observation | str, *exprs: Column) -> DataFrame:
    """The same rows.

    Their first action computes some aggregates of them too, in a pass of its own.
    """
    if not exprs:
        raise value_error("CANNOT_BE_EMPTY", "`observe` needs at least one aggregate.")
    if not all(isinstance(each, Column) for each in exprs):
        raise wrong_type("exprs", "Columns", exprs)
    if not isinstance(observation, Observation | str):
        raise wrong_type("observation", "an Observation or a str", observation)
    if isinstance(observation, Observation) and observation._is_used:
        raise PySparkAssertionError("[REUSE_OBSERVATION] An Observation can be used only once.")
    for each in exprs:
        _check_metric(self, each)
    if self.isStreaming:
        self._plan.keep_whole()  # Each batch's rows take its place under the metrics.
    metrics = self.agg(*exprs)
    measure: Callable[[plans.Plan], None]
    if isinstance(observation, Observation):
        if self.isStreaming:
            raise IllegalArgumentException(
                "An Observation cannot be used on a stream. Give `observe` a name, and read the "
                "metrics from the query's progress."
            )
        observation._is_used = True
        measure = functools.partial(observation._measure, metrics)
    elif self.isStreaming:
        _check_unused(observation, self._plan)
        measure = _BatchMetrics(observation, self, metrics._plan)
    else:  # Only a listener could read them.
        return self
    plan = plans.Observed(self._plan.output, self._plan, before_run=measure)
    plan.keep_whole()
    return type(self)(self.sparkSession, plan)


@dataclass(frozen=True, eq=False)
class _BatchMetrics:
    """Puts the metrics of a micro-batch's rows in its report, the first time that they are used."""

    name: str
    stream: DataFrame
    metrics: plans.Plan

    def __call__(self, rows: plans.Plan) -> None:
        from ..streaming.progress import OBSERVED

        def over_rows(plan: plans.Plan) -> plans.Plan:
            return rows if plan is self.stream._plan else plan.map_children(over_rows)

        observed = OBSERVED.get(None)
        if observed is not None and self.name not in observed:
            batch = type(self.stream)(self.stream.sparkSession, over_rows(self.metrics))
            observed[self.name] = batch.collect()[0].asDict(recursive=True)


def _check_unused(name: str, plan: plans.Plan) -> None:
    earlier = [part.before_run for part in plan.walk() if isinstance(part, plans.Observed)]
    if any(isinstance(each, _BatchMetrics) and each.name == name for each in earlier):
        message = f"This stream already has metrics named {name!r}."
        raise analysis_error("DUPLICATED_METRICS_NAME", message)


def _check_metric(frame: DataFrame, column: Column) -> None:
    value = frame.sparkSession._analyzer().resolve(frame._plan, column._term)
    problem = None
    if value.has(Has.WINDOW):
        problem = "WINDOW_EXPRESSIONS_UNSUPPORTED"
    elif value.references and not value.has(Has.AGGREGATE):
        problem = "NON_AGGREGATE_FUNC_ARG_IS_ATTRIBUTE"
    elif (
        any(isinstance(node, AggregateCall) and node.distinct for node in value.walk())
        and "DISTINCT" in value.text
    ):
        problem = "AGGREGATE_EXPRESSION_WITH_DISTINCT_UNSUPPORTED"
    if problem:
        message = (
            f"`{value.text}` cannot be observed: use aggregates without DISTINCT, or constants."
        )
        raise analysis_error(f"INVALID_OBSERVED_METRICS.{problem}", message)
