"""The view's file and its search, with no broker."""

import asyncio
import contextlib
import sqlite3
from types import SimpleNamespace

import orjson
import pytest

from pipeline.console.view import upkeep
from pipeline.console.view.database import FORMAT, open_database
from pipeline.console.view.indexer import Indexer
from pipeline.console.view.lists import OrderQuery, list_orders
from pipeline.console.view.rows import invoice_for
from pipeline.errors import FordoError
from pipeline.settings import load_settings
from pipeline.stream.conversations.formats import TurnRecord
from tests.support.desk import Desk
from tests.support.dialogues import ORDER

EVENT = Desk(ORDER).last
LAST_TURN = "kotha " * 100 + "ব\u09dc সাইজের শা\u09a1\u09bcি ২টা, bikolpo +৮৮০ ১৮১১-২২২৩৩৩ dam 2,750"


@pytest.fixture
def settings(tmp_path):
    return load_settings(console_view=tmp_path / "view.sqlite")


def fill(database, settings):
    turn = TurnRecord(id="t", uid="u", text=LAST_TURN, meta=EVENT.meta, source={}, arrived_at=1)
    junk = [None, b"", b"[]", b'{"event": 1}', b'{"order": {}, "event": "placed", "revision": 1e999}']
    junk += [
        orjson.dumps(EVENT.to_dict() | {"order": "odd", "status": "held"} | odd)
        for odd in ({"booking": 1}, {"at": 1e13})
    ]

    def note(db):
        for source, method, value in ((1, Indexer.event, EVENT.to_json()), (2, Indexer.turn, turn.to_json())):
            records = [SimpleNamespace(value=each, offset=0, timestamp=1000) for each in (*junk, value)]
            Indexer(db, source, settings).note_all(method, records)
        upkeep.index_some(db)

    asyncio.run(database.write(note))


def found(database, search=""):
    return list_orders(database.reading, OrderQuery(search=search), None)["total"]


def test_any_word_is_found_however_it_is_typed(settings):
    invoice = invoice_for(EVENT.to_dict())
    hits = ["rumi", "FENI rum", "01700000123", "+8801700-000123", "০১৭০০ ০০০১২৩", "1700000123", "01700-00", "0123"]
    hits += [
        "01811222333",
        "008801811 222 333",
        "ব\u09a1\u09bc শা\u09dcি",
        "শাডি",
        "সাইজ 2টা",
        "bikolpo kabli",
        "bikol premi",
    ]
    hits += ["1700-000123", "1700 000 123", "+88017", "৳1,580", "2750", "২,৭৫০"]
    hits += [invoice, invoice.lower().replace("-", ""), invoice[2:], EVENT.order, '"rumi" (kabli)*']
    misses = ["rumi habib", "01700000124", "umi", "😍", '"', "rumi OR habib", "§"]
    with open_database(settings) as database:
        fill(database, settings)
        assert [search for search in (*hits, *misses) if found(database, search)] == hits


def test_what_kafka_has_dropped_is_dropped(settings):
    with open_database(settings) as database:
        fill(database, settings)
        for source, counts in ((2, [0, 1]), (1, [0, 0])):
            asyncio.run(database.write(lambda db, own=source: (upkeep.expire(db, own, 1, 90), upkeep.index_some(db))))
            assert [found(database, "bikolpo"), found(database, "rumi")] == counts


def test_the_file_is_private_outlasts_a_restart_and_is_built_anew_in_another_format(settings):
    with open_database(settings) as database:
        fill(database, settings)
        with pytest.raises(FordoError, match="another console is using it"), open_database(settings):
            pass
    assert settings.console_view.stat().st_mode & 0o077 == 0
    with open_database(settings) as database:
        assert found(database) == 1
        database.reading.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with open_database(settings) as database:
        assert found(database) == 0


def test_another_programs_file_is_left_alone(settings):
    with contextlib.closing(sqlite3.connect(settings.console_view)) as other:
        other.execute("CREATE TABLE accounts (name)")
    for cause in ("another program's", "not a database"):
        before = settings.console_view.read_bytes()
        with pytest.raises(FordoError, match=cause), open_database(settings):
            pass
        assert settings.console_view.read_bytes() == before
        settings.console_view.write_text("name,phone\n" * 100)
