"""How good predictions are, for the evaluators and the models' summaries.

Tasks reduce their rows to sums, which the driver adds in partition order.
"""
