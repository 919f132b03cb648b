"""`python -m tests.bench.console_view [ORDERS]` times the console's first read, its restart and its searches.

Each order has a conversation of five turns and one event. They are copies of a real one, with other words in them.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

import orjson
import psutil

from pipeline.console.view.rows import invoice_for
from pipeline.messages import make_uid
from pipeline.stream.conversations.formats import TurnRecord
from pipeline.stream.local.broker import Broker
from pipeline.text.lexicon import read_rows
from tests.console.clerk import command_console
from tests.support.chat_shop import ChatShop
from tests.support.desk import Desk
from tests.support.dialogues import ORDER
from tests.support.shop import SHORT_SESSIONS, eventually

DAYS, SHOPS, PARTITIONS = 80, 20, 4
NAMES = ["Rumi", "Habib", "Tuli", "Sumon", "Mitu", "রিয়া", "জয়নাল", "বড়ুয়া", "Nadia", "Farhan"]
SURNAMES = ["Akter", "Das", "Khan", "Mia", "Sarkar", "ইসলাম", "হক", "চৌধুরী"]
PRODUCTS = ["Premium Kabli", "panjabi", "জামদানি শাড়ি", "three piece", "lungi", "খেজুরের গুড়", "honey"]


def fill(shop, count):
    """Returns an order from the middle."""
    chance, template, now = random.Random(0), Desk(ORDER).last.to_dict(), time.time()
    places = [name for row in read_rows("places.tsv") for name in row["names"].split("|")]
    producer = shop.producer(compression_type="lz4", linger_ms=100)
    for number in range(count):
        at, meta = (
            now - DAYS * 86_400 * (1 - number / count),
            {"shop": f"shop-{number % SHOPS}", "conversation": f"c{number}"},
        )
        name, phone = f"{chance.choice(NAMES)} {chance.choice(SURNAMES)}", f"01{chance.randrange(3 * 10**8, 10**9)}"
        product, address = (
            chance.choice(PRODUCTS),
            f"House {chance.randrange(200)}, {', '.join(chance.sample(places, 2))}",
        )
        texts = [f"{product} koto?", f"{product} 1450. Dhaka 70, baire 130", "L nibo 1 ta", f"{name} {phone}", address]
        for index, text in enumerate(texts):
            own = meta | {"author": "shop" if index == 1 else "customer", "sent_at": at - 60 + index}
            turn = TurnRecord(id=f"t{index}", uid=f"{number}.{index}", text=text, meta=own, source={}, arrived_at=at)
            producer.produce(shop.turns, turn.to_json(), partition=number % PARTITIONS)
        data = template["data"] | {"name": name, "phone": phone, "address": address}
        event = template | {"order": make_uid(number), "at": at, "meta": meta}
        event |= {"data": data | {"items": [data["items"][0] | {"product": product}]}}
        event |= {"status": "held"} if number % 5000 == 0 else {"released_revision": 1}
        producer.produce(shop.events, orjson.dumps(event), partition=number % PARTITIONS)
        if number % 5000 == 0:
            producer.flush()
        if number == count // 2:
            wanted = event
    producer.flush()
    return wanted


def timed(console, name, path, **query):
    seconds = []
    for _ in range(10):
        started = time.perf_counter()
        answer = console.api(f"{path}?{urlencode(query)}")
        seconds.append(time.perf_counter() - started)
    found = answer.get("orders", answer["total"])
    assert found, name
    median, slowest = statistics.median(seconds) * 1000, max(seconds) * 1000
    print(f"{name}: median {median:.0f} ms, slowest {slowest:.0f} ms, {found} found")


def console_process():
    return next(child for child in psutil.Process().children() if "console" in child.cmdline())


def measure(shop, count, order):
    view, started = shop.folder / "view.sqlite", time.perf_counter()
    with command_console(shop, console_view=view) as console:
        eventually(lambda: console.api("letters")["complete"], patience=3600, pause=2)
        process = console_process()
        print(f"first read: {time.perf_counter() - started:.0f} s, {sum(process.cpu_times()[:2]):.0f} s of CPU")
        print(f"memory: {process.memory_info().rss / 1e6:.0f} MB")
    print(f"file: {view.stat().st_size / 1e6:.0f} MB")
    started = time.perf_counter()
    with command_console(shop, console_view=view) as console:
        answer = eventually(lambda: (own := console.api("orders"))["complete"] and own)
        print(f"restart, until all {answer['total']} orders are listed: {time.perf_counter() - started:.1f} s")
        print(f"that restart's CPU: {sum(console_process().cpu_times()[:2]):.1f} s")
        assert answer["total"] == count
        data, phone = order["data"], order["data"]["phone"]
        searches = {
            "a phone": f"+88{phone[:5]}-{phone[5:]}",
            "a phone's start": "017",
            "an invoice": invoice_for(order),
            "a name and a place": f"{data['address'].split(', ')[-1]} {data['name']}",
            "a word of every chat": "nibo",
            "four words of every chat": "baire nibo dhaka house",
        }
        for name, search in searches.items():
            timed(console, name, "orders", search=search)
        timed(
            console,
            "a word of every chat, among the held of one shop",
            "orders",
            search="nibo",
            stage="held",
            shop="shop-0",
        )
        timed(console, "the list, with its counts", "orders")
        timed(console, "one shop's list", "orders", shop="shop-1")
        timed(console, "a day's sums", "sums", since=order["at"], until=order["at"] + 86_400)
    print(f"load average: {psutil.getloadavg()[0]:.1f}")


def main(count=500_000):
    with (
        tempfile.TemporaryDirectory() as scratch,
        Broker(Path(scratch), properties=SHORT_SESSIONS) as broker,
        ChatShop(broker.address, Path(scratch)) as shop,
    ):
        for topic in (shop.turns, shop.events, shop.dead, f"{shop.name}.state"):
            shop.create_topic(topic, PARTITIONS)
        measure(shop, count, fill(shop, count))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
