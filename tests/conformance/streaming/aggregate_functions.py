"""Aggregates give the same over several batches, whatever they have to remember."""

import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "support"))

from replay import F, marked, show, stream

EXACT = """count(v); count_if(v > 5); avg(v); sum(cast(v as decimal(9, 2)));
avg(cast(v as decimal(9, 2))); min(struct(v, t)); max(array(v)); first(v); last(v); first(t, true);
last(t, true); min_by(v, t); max_by(t, v); max_by(v, v, 2); bit_xor(v); bool_and(v < 12);
collect_list(v); sort_array(collect_set(v % 3)); approx_count_distinct(v % 5); median(v);
percentile(v, array(0.25, 0.5)); percentile_approx(v, 0.5); mode(v % 4, true);
listagg(cast(v as string), '-') within group (order by v desc); sum(v) filter (where v > 8);
collect_list(100 div (v - 3)) filter (where v <> 3)"""
ROUNDED = """stddev(v); var_pop(v + 1e6); covar_samp(v, v * v); corr(v, v * v); skewness(v);
regr_slope(v * v, v); regr_intercept(v * v, v); regr_r2(v * v, v)"""
calls = [*EXACT.split(";"), *[f"round({each}, 5)" for each in ROUNDED.split(";")]]
columns = [F.expr(call).alias(f"c{n}") for n, call in enumerate(calls)]
show("functions", stream().groupBy("k").agg(*columns), "update")
counts = marked().groupBy(F.window("t", "10 seconds"), "k").count()
show("a key is filtered afterwards", counts.where("k = 'a' AND count > 1"), "append")
