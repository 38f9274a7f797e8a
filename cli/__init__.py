"""The commands, and the alias that makes `import pyspark` give minispark."""
