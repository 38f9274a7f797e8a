"""Saving and loading stages: a folder of JSON, npy and Parquet, with no pickle."""
