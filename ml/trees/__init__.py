"""Decision trees, random forests and gradient-boosted trees, grown from distributed histograms.

`binning` turns the training data into small integers once. `growth` then adds a level to every tree
at a time: tasks count rows into `histograms`, and `splits` picks each node's best split from them.
"""
