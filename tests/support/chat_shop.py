"""A shop whose workers read conversations."""

import asyncio
import secrets
import time

import orjson

from pipeline.stream.clients.commands import send_commands
from pipeline.stream.model.advance import state_of
from pipeline.stream.runtime.store import Entry
from tests.support.dialogues import turns_of
from tests.support.shop import Shop, eventually

# An order stands at once, and a letter is soon due. Nothing is released unless it was said an hour ago.
QUICK = {"judge_after": 0.2, "ask_after": 0.3, "letter_after": 0.5}


class ChatShop(Shop):
    def __init__(self, address, folder, client=None):
        super().__init__(address, folder, client)
        self.turns, self.events, self.changelog = (f"{self.name}.{kind}" for kind in ("turns", "events", "changelog"))
        self._own |= {"conversations": True, "partitions": 2}

    def start_worker(self, *flags, inject="marked", **settings):
        """With `inject=None` the shipped reader reads the turns."""
        return super().start_worker(*flags, inject=inject, **settings)

    def mark(self, script):
        """From now on the workers read these turns as they are marked."""
        written = self.folder / secrets.token_hex(4)
        written.write_text(script)
        written.rename(written.with_suffix(".script"))

    def say(self, script, conversation, ago=0, shop="shop"):
        """Publish a marked script's turns, a millisecond apart, as sent so many seconds ago. Returns them."""
        self.mark(script)
        turns, batch = turns_of(script, conversation), secrets.token_hex(2)
        start = time.time() - ago - len(turns) / 1000
        for at, turn in enumerate(turns):
            turn["id"] += f".{batch}"
            turn["meta"] |= {"shop": shop, "sent_at": round(start + at / 1000, 3)}
        self.publish(*map(as_record, turns))
        return turns

    def command(self, *commands, **settings):
        asyncio.run(send_commands(commands, self.settings(**settings)))

    def events_of(self, conversation, until=None):
        """Its order events, once one of them is `until`."""

        def found():
            return [event for event in self.values(self.events) if event["meta"].get("conversation") == conversation]

        eventually(lambda: until is None or any(event.get("event") == until for event in found()))
        return found()

    def letters_of(self, conversation):
        """Once there is one."""
        return eventually(lambda: [each for each in self.letters() if each["meta"].get("conversation") == conversation])

    def states(self):
        """What a restore would find, by conversation."""
        latest = {record.key(): record.value() for record in self.read(self.changelog)}
        states = (state_of(Entry.unpack(value)) for value in latest.values() if value)
        return {state.conversation: state for state in states}


def as_record(turn):
    """It arrives when it is sent."""
    meta = turn["meta"]
    return {"key": meta.get("conversation"), "value": orjson.dumps(turn), "timestamp": round(meta["sent_at"] * 1000)}
