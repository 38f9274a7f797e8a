"""Which partitions a read is of, and the offsets that its options mean. Runs on the driver."""

import json
import re
import time
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple, TypeVar

from ..options import Options, bad_option, choice, whole_number
from .clients import Cluster, library
from .settings import invalid

T = TypeVar("T")
# A topic, and a number.
Partition = tuple[str, int]
Offsets = dict[Partition, int]

# As Kafka's requests and Spark's JSON both have them.
EARLIEST, LATEST = -2, -1
_STRATEGIES = ("subscribe", "subscribepattern", "assign")
_INTERNAL_TOPICS = ("__consumer_offsets", "__transaction_state")


def to_json(offsets: Offsets) -> dict[str, dict[str, int]]:
    """Offsets as Spark writes them."""
    topics: dict[str, dict[str, int]] = {}
    for (topic, number), offset in sorted(offsets.items()):
        topics.setdefault(topic, {})[str(number)] = offset
    return topics


def from_json(topics: Mapping[str, Mapping[str, int]]) -> Offsets:
    """The inverse of `to_json`."""
    return {(topic, int(n)): offset for topic, own in topics.items() for n, offset in own.items()}


def names(partitions: Collection[Partition]) -> str:
    """Some partitions, for a message."""
    return ", ".join(f"{topic}-{number}" for topic, number in sorted(partitions)) or "none"


class Subscription:
    """The option subscribe, subscribePattern or assign."""

    def __init__(self, options: Options) -> None:
        given = [name for name in _STRATEGIES if name in options]
        if len(given) != 1:
            raise invalid("Kafka needs one of the options subscribe, subscribePattern and assign.")
        text = options[given[0]].strip()
        self.topics: list[str] = []
        self.pattern: re.Pattern[str] | None = None
        self.assigned: set[Partition] | None = None
        try:
            if given == ["subscribe"]:
                self.topics = list(filter(None, map(str.strip, text.split(","))))
                self.description = f"Subscribe[{', '.join(self.topics)}]"
            elif given == ["assign"]:
                self.assigned = {(k, int(n)) for k, own in json.loads(text).items() for n in own}
                self.topics = sorted({topic for topic, _ in self.assigned})
                self.description = f"Assign[{names(self.assigned)}]"
            elif text:
                self.pattern = re.compile(text)
                self.description = f"SubscribePattern[{text}]"
        except (ValueError, TypeError, AttributeError, re.error):
            self.topics = []
        if not (self.topics or self.pattern):
            wanted = {"subscribe": "a list of topics", "assign": 'like {"topic":[0,1]}'}
            raise bad_option(given[0], text, wanted.get(given[0], "a regular expression"))


class Bound(NamedTuple):
    """Where a read starts or ends: one value for all partitions, or one for each."""

    option: str
    values: int | Offsets
    is_time: bool = False
    # Whether a partition with no row from that time on is an error. Otherwise it is at its end.
    must_match: bool = False


def bound_of(options: Options, side: str, default: int) -> Bound:
    """The bound of the side `starting` or `ending`. Times win over offsets, as in Spark."""
    strategy = choice(options, "startingOffsetsByTimestampStrategy", ("error", "latest"), "error")
    must_match = side == "starting" and strategy == "error"
    if (name := f"{side}Timestamp").lower() in options:
        if (moment := whole_number(options, name, 0)) < 0:
            raise bad_option(name, str(moment), "milliseconds since 1970")
        return Bound(name, moment, True, must_match)
    if (name := f"{side}OffsetsByTimestamp").lower() in options:
        return Bound(name, _by_partition(name, options[name.lower()], 0), True, must_match)
    name = f"{side}Offsets"
    text = options.get(name.lower())
    word = {None: default, "earliest": EARLIEST, "latest": LATEST}.get(
        text and text.strip().lower()
    )
    return Bound(name, word or _by_partition(name, text or "", EARLIEST))


def _by_partition(name: str, text: str, least: int) -> Offsets:
    try:
        values = from_json(json.loads(text))
        if all(type(value) is int and value >= least for value in values.values()):
            return values
    except (ValueError, AttributeError):
        pass
    raise bad_option(name, text, 'like {"topic":{"0":23,"1":45}}')


class OffsetReader:
    """Asks the brokers about a subscription."""

    def __init__(self, cluster: Cluster, subscription: Subscription, options: Options) -> None:
        self._cluster, self._subscription = cluster, subscription
        self._tries = max(whole_number(options, "fetchOffset.numRetries", 3), 1)
        self._pause_s = max(whole_number(options, "fetchOffset.retryIntervalMs", 1000), 0) / 1000
        self._client = cluster.connect()

    def close(self) -> None:
        """End the connections."""
        self._client.close()

    def partitions(self, *, must_exist: bool) -> set[Partition]:
        """The partitions that the subscription has now."""
        wanted, found = self._subscription, self._retried(self._partitions)
        lacking = sorted(set(wanted.topics) - {topic for topic, _ in found})
        if wanted.assigned is not None:
            found &= wanted.assigned
            lacking = [names([each]) for each in sorted(wanted.assigned - found)]
        if must_exist and lacking:
            raise invalid(f"Kafka has no topic or partition {', '.join(lacking)}.")
        return found

    def at(self, partitions: Collection[Partition], place: int) -> Offsets:
        """The EARLIEST or the LATEST offset of each partition."""
        return self._look_up(dict.fromkeys(partitions, place))

    def resolve(self, bound: Bound, partitions: Collection[Partition]) -> Offsets:
        """The offsets that a bound stands for now."""
        values = bound.values
        given = dict.fromkeys(partitions, values) if isinstance(values, int) else values
        if given.keys() != set(partitions):
            raise invalid(
                f"{bound.option} must name every partition that is read, and no other. It has "
                f"{names(given)}, and the partitions are {names(partitions)}."
            )
        if not bound.is_time:
            return given | self._look_up({key: at for key, at in given.items() if at < 0})
        # Asked first, so that a row that comes between the two questions is not passed over.
        ends, found = self.at(partitions, LATEST), self._look_up(given)
        unmatched = [key for key, offset in found.items() if offset < 0]
        if unmatched and bound.must_match:
            raise invalid(
                f"No offset of {names(unmatched)} matches {bound.option}. To start at the end "
                "there, set startingOffsetsByTimestampStrategy to latest."
            )
        return found | {key: ends[key] for key in unmatched}

    def _partitions(self) -> set[Partition]:
        wanted, consumer, timeout_s = (
            self._subscription,
            self._client.kafka,
            self._cluster.timeout_s,
        )
        if wanted.pattern:
            topics = [
                topic
                for name, topic in consumer.list_topics(timeout=timeout_s).topics.items()
                if wanted.pattern.fullmatch(name) and name not in _INTERNAL_TOPICS
            ]
        else:
            topics = [consumer.list_topics(name, timeout_s).topics[name] for name in wanted.topics]
        for topic in topics:
            if topic.error and topic.error.code() != library.KafkaError.UNKNOWN_TOPIC_OR_PART:
                raise library.KafkaException(f"{topic.topic}: {topic.error.str()}")
        return {(topic.topic, number) for topic in topics for number in topic.partitions}

    def _look_up(self, times: Offsets) -> Offsets:
        def ask() -> Offsets:
            asked = [library.TopicPartition(*key, moment) for key, moment in times.items()]
            answers = self._client.kafka.offsets_for_times(asked, self._cluster.timeout_s)
            for each in answers:
                if each.error or (each.offset < 0 and times[each.topic, each.partition] < 0):
                    why = each.error.str() if each.error else "it has no offsets yet"
                    raise library.KafkaException(f"{each.topic}-{each.partition}: {why}")
            return {(each.topic, each.partition): each.offset for each in answers}

        return self._retried(ask) if times else {}

    def _retried(self, ask: Callable[[], T]) -> T:
        with self._cluster.explaining(self._client):
            self._client.kafka.poll(0)  # Or else old errors of connections would pile up.
            for _ in range(self._tries - 1):
                try:
                    return ask()
                except library.KafkaException:
                    time.sleep(self._pause_s)
            return ask()
