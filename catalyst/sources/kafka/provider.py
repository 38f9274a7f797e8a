"""The format `kafka` in batch queries."""

from .reading import read_topics
from .writing import write_topics


class KafkaProvider:
    read = staticmethod(read_topics)
    write = staticmethod(write_topics)


provider = KafkaProvider()
