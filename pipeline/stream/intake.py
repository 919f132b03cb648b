"""From a Kafka record to its messages. A first reading and a replay both pass through `_read`."""

from collections.abc import Callable
from dataclasses import replace

from aiokafka import ConsumerRecord

from pipeline.messages import Message, Original, make_uid, refuse
from pipeline.records import Json
from pipeline.settings import Settings
from pipeline.webhooks import Unpacked, unpack


def from_record(record: ConsumerRecord, settings: Settings) -> Unpacked:
    headers = tuple((key.encode(errors="surrogateescape"), value) for key, value in record.headers)
    source = {"topic": record.topic, "partition": record.partition, "offset": record.offset}

    def identify(part: int) -> tuple[str, Json]:
        return make_uid(record.topic, record.partition, record.offset, record.timestamp, part), source | {"part": part}

    return _read(Original(record.value, record.key, headers), identify, settings)


def from_letter(letter: Json, settings: Settings) -> Message:
    """The message of a dead letter, for one more pass. Its `id`, `uid`, `source` and key stay as they were."""
    original, uid, source = Original.from_dict(letter["original"]), letter["uid"], letter["source"]
    bare = Message(id=uid, uid=uid, original=original, source=source)
    if "platform" in source:  # a part of a webhook body stays one, whatever the input topic holds now
        settings = settings.model_copy(update={"input_format": "webhook"})
    if letter["original"].get("omitted"):
        message = refuse(bare, "too_large", "the record was too large for its dead letter to keep")
    elif len(messages := _read(original, lambda _: (uid, source), settings).messages) == 1:
        message = messages[0]
    else:
        message = refuse(bare, "bad_input", f"the dead letter now reads as {len(messages)} messages")
    return replace(message, id=letter["id"], replays=letter["replays"] + 1)


def _read(original: Original, identify: Callable[[int], tuple[str, Json]], settings: Settings) -> Unpacked:
    """No message, one or several. `identify` gives a part its `uid` and `source`; its `original` is that part alone."""
    parts = (original.key, original.value, *(part for header in original.headers for part in header))
    size = sum(len(part) for part in parts if part)
    if size > settings.max_record_bytes:
        uid, source = identify(0)
        cause = f"the record has {size} bytes; the limit is {settings.max_record_bytes}"
        return Unpacked([refuse(Message(id=uid, uid=uid, original=original, source=source), "too_large", cause)])
    return unpack(original, identify, settings.input_format)
