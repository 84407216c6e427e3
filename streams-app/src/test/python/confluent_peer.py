"""Writes changes, or prints a history topic, with Confluent's own client: write|read SERVERS REGISTRY TOPIC."""

import json
import sys
from datetime import date, datetime, timezone
from decimal import Decimal

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext


def record(name, /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


ROW = record(
    "Row",
    id="int",
    name="string",
    price={"type": "bytes", "logicalType": "decimal", "precision": 8, "scale": 2},
    born={"type": "int", "logicalType": "date"},
    seen=[{"type": "long", "logicalType": "timestamp-micros"}, "null"],
    tier={"type": "enum", "name": "Tier", "symbols": ["BASIC", "GOLD"]},
)
SOURCE = record("Source", ts_ms="long", lsn="long")
ENVELOPE = record("Envelope", before=["null", ROW], after=["null", "Row"], source=SOURCE, op="string")


def write(servers, registry, topic):
    values = AvroSerializer(registry, json.dumps(ENVELOPE))
    keys = AvroSerializer(registry, json.dumps(record("Key", id="int")))
    first = {
        "id": 1,
        "name": "Zoë",
        "price": Decimal("-12.50"),
        "born": date(1990, 5, 1),
        "seen": datetime(2026, 3, 1, 12, 0, 0, 1, timezone.utc),
        "tier": "GOLD",
    }
    second = first | {"price": Decimal("13.75"), "seen": None}
    producer = Producer({"bootstrap.servers": servers})
    for step, (op, before, after) in enumerate([("c", None, first), ("u", None, second), ("d", second, None)], 1):
        change = {"before": before, "after": after, "source": {"ts_ms": step * 1000, "lsn": step}, "op": op}
        producer.produce(
            topic,
            key=keys({"id": 1}, SerializationContext(topic, MessageField.KEY)),
            value=values(change, SerializationContext(topic, MessageField.VALUE)),
        )
    producer.flush()


def read(servers, registry, topic):
    avro = AvroDeserializer(registry)
    consumer = Consumer({"bootstrap.servers": servers, "group.id": "peer", "enable.partition.eof": True})
    consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
    while not (message := consumer.poll()).error():
        key = avro(message.key(), SerializationContext(topic, MessageField.KEY))
        row = avro(message.value(), SerializationContext(topic, MessageField.VALUE))
        print(json.dumps(row | {"key": key["version_id"]}, default=str))
    if message.error().code() != KafkaError._PARTITION_EOF:
        raise KafkaException(message.error())
    consumer.close()


if __name__ == "__main__":
    action, servers, url, topic = sys.argv[1:]
    {"write": write, "read": read}[action](servers, SchemaRegistryClient({"url": url}), topic)
