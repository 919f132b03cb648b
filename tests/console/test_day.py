"""A clerk's day with conversations: in headless Chromium, against a real broker and worker."""

import csv
import re
import shutil

import orjson
import pytest
from playwright.sync_api import expect

from pipeline.console.page import STATIC
from pipeline.conversation.commands import Command
from pipeline.rules.money.own_bill import OTHER_AMOUNTS
from tests.console.browser import DESKTOP, PHONE, PROXY_NAME, expect_open, overflows, tls_proxy
from tests.console.clerk import eventually, marked_letter, thread_console
from tests.support.chat_shop import QUICK, ChatShop, as_record
from tests.support.dialogues import ORDER
from tests.support.profile import PRODUCTS, PROFILE

SHARED = "the-shared-token-of-tests"
SHOPS = ("desk", "phone", "other", "courier")
COURIER = 'dispatch = ["11:00"]\n[courier]\nname = "steadfast"\n'
NO_ADDRESS = """
c | @image
c | {m panjabi} koto?
s | {m Panjabi} {u 1200}
c buy | {v XL} nibo {q 2 ta}
c | {n রিয়া Das} {ph ০১৭০০-০০০৩২১}
"""
BANGLA_DIGITS = str.maketrans("0123456789", "০১২৩৪৫৬৭৮৯")


def token_of(shop):
    return f"the-token-of-the-clerk-of-{shop}"


@pytest.fixture(scope="module")
def shop(broker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("day")
    (profiles := folder / "shops").mkdir()
    (profiles / "products.csv").write_text(PRODUCTS)
    for name in SHOPS:
        (profiles / f"{name}.toml").write_text(
            PROFILE.replace("[defaults]", COURIER * (name == "courier") + "[defaults]")
        )
    clerks = (f'[{name}-clerk]\ntoken = "{token_of(name)}"\nshops = ["{name}"]' for name in SHOPS)
    (folder / "clerks.toml").write_text("\n".join(clerks))
    with ChatShop(broker.address, folder) as own:
        own.start_worker(shop=profiles, **QUICK)
        yield own


def open_console(shop, **more):
    own = {"console_clerks": shop.folder / "clerks.toml", "console_token": SHARED, "console_name": PROXY_NAME}
    return thread_console(shop, shop=shop.folder / "shops", **own, **more)


@pytest.fixture(scope="module")
def console(shop):
    with open_console(shop, console_view=shop.folder / "view.sqlite") as running:
        yield running


def place(shop, console, conversation, name, script=ORDER):
    shop.say(script, conversation, shop=name)
    order = shop.events_of(conversation, until="placed")[0]["order"]
    eventually(lambda: console.api(f"orders/{order}", token=SHARED)["turns"])
    return order


class Screen:
    """A page, and its words in one language."""

    def __init__(self, page, language):
        self.page, self.language = page, language
        self.words = orjson.loads((STATIC / "words" / f"{language}.json").read_bytes())

    def __getitem__(self, key):
        return self.words["page"].get(key) or self.words["fields"][key]["name"]

    def field(self, key):
        return self.page.get_by_label(self[key], exact=True)

    def press(self, key, within=".pane:not([inert]) .actions"):
        button = self.page.locator(within).get_by_role("button", name=self[key], exact=True)
        button.click()

    def act(self, key, asks=True):
        expect(self.page.locator(".pane:not([inert]) .actions .primary")).to_be_enabled()
        if self.page.locator(f'.actions [data-key="{key}"]').count():
            self.press(key)
        else:
            self.press("more")
            self.page.locator(f".menu .{key}").click()
        if asks:
            self.press(key, "dialog form")

    def taka(self, amount):
        return f"৳{amount:,}".translate(BANGLA_DIGITS if self.language == "bn" else {})

    def expect_due(self, amount):
        expect(self.page.locator(".pane:not([inert]) .due:not(.outdated) b")).to_have_text(self.taka(amount))

    def expect_notice(self, key, amount=None):
        expect(self.page.locator("#notice b")).to_have_text(self[key])
        if amount is not None:
            expect(self.page.locator("#notice")).to_contain_text(f"{self['to_collect']} {self.taka(amount)}")

    def expect_stage(self, stage):
        expect(self.page.locator(".pane:not([inert]) .title .badge")).to_have_text(self[f"stage_{stage}"])

    def go(self, tab):
        if self.page.locator(".back").is_visible():
            self.page.locator(".back").click()
        self.page.locator(f'nav [data-key="{tab}"]').click()


@pytest.mark.parametrize(("name", "device", "language"), [("desk", DESKTOP, "en"), ("phone", PHONE, "bn")])
def test_a_clerks_day(shop, console, visit, name, device, language):
    shop.say(NO_ADDRESS, f"{name}-1", shop=name)
    [letter] = shop.letters_of(f"{name}-1")
    second = place(shop, console, f"{name}-2", name)
    with tls_proxy(console.port) as proxied:
        url = proxied if name == "phone" else None
        page = visit(console, url=url, locale=language, ignore_https_errors=True, **device)
        screen = Screen(page, language)
        screen.field("token").fill(token_of(name))
        page.keyboard.press("Enter")
        expect(page.locator(".clerk")).to_have_text(f"{name}-clerk")
        complete_the_order(screen, letter)
        [placed] = shop.events_of(f"{name}-1", until="placed")
        assert (placed["data"]["total_taka"], placed["data"]["collect_taka"]) == (2820, 2820)
        assert (placed["data"]["district"], placed["by"]) == ("ঝিনাইদহ", f"{name}-clerk")
        run_the_order(screen, name)
        assert [each["data"]["collect_taka"] for each in shop.about(letter["id"]) if "data" in each] == [3520]
        close_the_day(screen, second)
        assert shop.events_of(f"{name}-2", until="cancelled")[-1]["by"] == f"{name}-clerk"
        assert console.api(f"orders/{second}", token=SHARED)["actions"] == ["hold"]


def complete_the_order(screen, letter):
    page = screen.page
    expect(page.locator(".entries a")).to_have_count(1)
    page.locator(".entries a").click()
    expect_open(page, letter)
    expect(page.locator(".why")).to_contain_text(screen.words["details"]["no turn .*"])
    expect(page.locator(".chat .attachment")).to_have_text(screen.words["attachments"]["image"])
    expect(page.locator(".chat .shop mark").first).to_have_text("Panjabi")
    expect(page.locator(".chat .customer").last.locator("mark")).to_have_text(["রিয়া Das", "০১৭০০-০০০৩২১"])
    assert screen.language == "en" or not re.search("[a-z]{3}", page.locator(".why").inner_text())

    screen.field("address").fill("House 4, Dhanmondi")
    expect(screen.field("district")).to_have_value("ঢাকা")
    screen.expect_due(2460)
    screen.field("address").fill("School road, Kaliganj")
    page.locator(".candidates").get_by_role("button", name="ঝিনাইদহ").click()
    screen.expect_due(2520)

    page.locator(".bill .add").click()
    page.get_by_role("option", name="লুঙ্গি").click()
    screen.expect_due(2920)
    page.get_by_role("button", name=screen["remove"]).first.dblclick()
    screen.expect_due(520)
    page.get_by_role("button", name=screen["undo"]).press("Enter")
    screen.field("discount").fill("১০০")
    screen.expect_due(2820)
    assert not overflows(page)
    screen.press("correct")
    screen.expect_notice("saved", 2820)


def run_the_order(screen, name):
    page = screen.page
    screen.go("orders")
    expect(page.locator(".entries a")).to_have_count(2)
    page.get_by_role("searchbox").fill("+880 1700 000321 রি\u09dfা")
    expect(page.locator(".entries a")).to_have_count(1)
    page.locator(".entries a").click()
    screen.expect_due(2820)
    screen.field("quantity").first.fill("3")
    screen.expect_due(4020)
    expect(page.locator('.actions [data-key="release"]')).to_have_count(0)
    screen.press("save")
    screen.expect_notice("saved", 4020)

    expect(page.locator(".history li")).to_have_count(2)
    screen.act("paid", asks=False)
    screen.field("received").fill("500")
    expect(page.get_by_role("dialog")).to_contain_text(screen.taka(3520))
    screen.press("paid", "dialog form")
    screen.expect_notice("paid_done", 3520)
    screen.expect_due(3520)
    screen.act("hold", asks=False)
    screen.expect_stage("held")
    screen.act("release")
    screen.expect_stage("released")
    deeds = [f"{screen[f'{deed}_deed']} · {name}-clerk" for deed in ("correct", "paid", "hold", "release")]
    expect(page.locator(".history li")).to_contain_text(deeds)


def close_the_day(screen, second):
    page = screen.page
    screen.go("orders")
    page.get_by_role("searchbox").fill("")
    sums = [screen.taka(2)[1:], screen.taka(4020 + 1580), screen.taka(3520 + 1580), f"{screen.taka(50)[1:]}%"]
    expect(page.locator(".sums dd")).to_have_text(sums)
    page.locator(f'[data-key="tick-{second}"]').check()
    screen.press("cancel", ".selection")
    screen.press("cancel", "dialog form")
    expect(page.locator(f'a[data-key="{second}"] .marks .badge')).to_have_text(screen["stage_cancelled"])
    assert not overflows(page)

    screen.press("sheet", ".sums")
    screen.field("file").select_option("csv")
    with page.expect_download() as download:
        screen.press("download", "dialog")
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [(row["Phone"], row["Amount"]) for row in rows] == [("01700000321", "3520")]
    screen.press("sheet", ".sums")
    expect(page.get_by_role("dialog")).to_contain_text(screen["left_on_sheet"].partition(":")[0])
    expect(page.get_by_role("button", name=screen["download"])).to_be_disabled()


def test_a_single_message_keeps_its_stated_total_and_never_loses_its_amounts_unseen(shop, console, visit):
    body, meta = "{n Habib}, {ph 01900000221}, {i panjabi} {q 2ta}, total {t 2400}", {"shop": "other"}
    letter = marked_letter(shop, "habib", body, "parcel", shop.folder / "shops", meta)
    screen = Screen(page := visit(console, f"letters/{letter['uid']}", SHARED), "en")
    screen.field("address").fill("Station road, Natore")
    expect(screen.field("district")).to_have_value("নাটোর")
    screen.expect_due(2400)
    expect(page.locator(".faulty")).to_have_count(0)

    page.locator(".bill .add").click()
    page.keyboard.type("gamcha")
    screen.press("correct")
    expect(page.get_by_role("alert")).to_contain_text("Item 2 › Price each: Please fill this in.")
    screen.field("total").fill("2400")
    screen.expect_due(2400)
    screen.press("correct")
    screen.expect_notice("correct_done", 2400)
    [entry] = console.api("orders?search=gamcha+habib", token=SHARED)["entries"]
    assert (entry["total"], entry["collect"], entry["stage"]) == (2400, 2400, "released")


def test_an_order_is_booked_or_its_booking_noted(shop, console, visit):
    first = place(shop, console, "booked-1", "courier")
    second = place(shop, console, "booked-2", "courier", ORDER.replace("000123", "000124"))
    screen = Screen(page := visit(console, f"orders/{first}", token_of("courier")), "en")
    screen.act("book")
    screen.expect_notice("book_done", 1580)
    assert shop.events_of("booked-1", until="released")[-1]["booking"]["status"] == "pending"
    page.locator(f'a[data-key="{second}"]').click()
    expect_open(page, {"uid": second})
    screen.act("booked", asks=False)
    screen.field("tracking").fill("SF-4711")
    screen.press("booked", "dialog form")
    screen.expect_stage("booked")
    eventually(lambda: console.api("orders?search=sf-4711", token=SHARED)["total"] == 1)


def test_a_refused_turn_is_not_offered_as_an_order(shop, console):
    shop.publish(orjson.dumps({"text": "refused", "meta": {"conversation": "c", "sent_at": "noon"}}))
    [entry] = eventually(lambda: console.api("letters?search=refused", token=SHARED)["entries"])
    assert console.api(f"letters/{entry['uid']}", token=SHARED)["actions"] == ["replay", "dismiss"]


def test_a_clerk_reaches_only_their_own_shops(shop, console):
    order, own = place(shop, console, "private", "other", ORDER.replace("Rumi", "Private")), token_of("courier")
    held = console.api(f"orders/{order}", {"action": "hold", "revision": 1}, token_of("other"))
    headers, uid = {"Authorization": f"Bearer {own}"}, held["entry"]["uid"]
    decision = {"action": "cancel", "revision": 2}
    tries = [(f"orders/{order}", None), (f"letters/{uid}", None), (f"orders/{order}/products", None)]
    tries += [
        (f"letters/{uid}/preview", {}),
        ("letters", {"decisions": {uid: {"action": "dismiss", "status": "open"}}}),
    ]
    tries += [
        (f"orders/{order}", decision),
        (f"orders/{order}/preview", {}),
        ("orders", {"decisions": {order: decision}}),
    ]
    tries += [(f"requests/{held['request']}", None), ("try", {"text": "panjabi", "shop": "other"})]
    assert {console.request(f"/api/{path}", body, headers).status for path, body in tries} == {404}
    for path in ("orders?search=private", "orders?shop=other", f"letters?watch={uid}", "sums?shop=other"):
        answer = console.api(path, token=own)
        assert not answer["total"] and not answer.get("watched")
    assert console.api("sheet", {"orders": [order]}, own).items() >= {"count": 0, "left_out": []}.items()
    assert console.api("sheet", {"query": {"shop": "Other"}}, own).items() >= {"count": 0, "left_out": []}.items()
    assert console.api("task", token=own)["shops"] == ["courier"]

    seen = {"letter": uid, "status": "open"}
    assert console.api(f"letters/{uid}", {"action": "dismiss", **seen}, SHARED)["outcome"] == "dismissed"
    undone = console.api(f"letters/{uid}", {"action": "reopen", **seen, "status": "dismissed"}, SHARED)
    assert (undone["outcome"], undone["entry"]["status"]) == ("reopened", "open")
    deeds = console.api(f"orders/{order}", token=SHARED)["deeds"]
    assert [(each["action"], each["who"]) for each in deeds] == [
        ("hold", "other-clerk"),
        ("dismiss", "console"),
        ("reopen", "console"),
    ]


def test_the_worker_refuses_amounts_that_a_console_with_another_profile_has_shown(shop, console, tmp_path):
    shutil.copytree(shop.folder / "shops", profiles := tmp_path / "shops")
    (profiles / "products.csv").write_text(PRODUCTS.replace("1200", "1100"))
    body, meta = "{ph 01900000222}, {i panjabi} {q 2ta} {a Kaliganj}", {"shop": "other"}
    letter = marked_letter(shop, "priced", body, "parcel", shop.folder / "shops", meta)
    form = letter["partial"] | {"district": "ফেনী", "items": [{"product": "Panjabi", "variant": ["M"], "quantity": 1}]}
    decision = {"action": "correct", "status": "open", "form": form, "bill": {}}
    with thread_console(shop, shop=profiles) as other:
        shown = other.api(f"letters/{letter['uid']}/preview", {"form": form, "bill": {}})["amounts"]
        assert shown == [{"total_taka": 1220, "collect_taka": 1220}]
        by_worker = other.api(f"letters/{letter['uid']}", decision | {"amounts": shown})
    by_console = console.api(f"letters/{letter['uid']}", decision | {"amounts": shown}, SHARED)
    assert [each["errors"][0]["message"] for each in (by_worker, by_console)] == [OTHER_AMOUNTS] * 2
    case = console.api(f"letters/{letter['uid']}", token=SHARED)
    assert (case["entry"]["status"], case["sent"], case["queued"]) == ("open", [], None)


def test_an_erased_customer_leaves_the_file_and_a_view_built_anew_is_the_same(shop, console):
    word = "quetzalia"
    order = place(shop, console, "erased", "other", ORDER.replace("Rumi", word))
    [turn] = shop.say("c | bhul thikana", "erased", shop="other")
    eventually(lambda: console.api(f"orders?search=thikana+{word}", token=SHARED)["total"])
    shop.publish(as_record({"id": "w", "text": "", "meta": turn["meta"] | {"withdraws": turn["id"]}}))
    eventually(lambda: not console.api("orders?search=thikana", token=SHARED)["total"])

    def is_in_files():
        return any(
            word.encode() in file.read_bytes() for file in shop.folder.glob("view.sqlite*") if "shm" not in file.name
        )

    assert is_in_files()
    forget = Command(action="forget", shop="other", conversation="erased", who="owner")
    key = next(record for record in shop.read(shop.turns) if word.encode() in record.value())
    shop.publish({"key": key.key(), "value": forget.to_json(), "partition": key.partition()}, topic=shop.turns)
    eventually(lambda: not console.api(f"orders?search={word}", token=SHARED)["total"] and not is_in_files())
    assert console.request(f"/api/orders/{order}", headers={"Authorization": f"Bearer {SHARED}"}).status == 404

    def lists(own):
        answers = [own.api(path, token=SHARED) for path in ("orders", "letters?status=all", "orders?search=nibo")]
        return [answer["entries"] for answer in answers]

    sheeted = place(shop, console, "sheeted", "other", ORDER.replace("000123", "000125"))
    single = marked_letter(shop, "single", "{n Zorawar} {i panjabi} {q 2ta}", "parcel", meta={"shop": "other"})
    form = single["partial"] | {"address": "College road, Feni", "phone": "01900000223"}
    decision = {"action": "correct", "status": "open", "form": form, "bill": {"total": "900", "advance": "0"}}
    console.api(f"letters/{single['uid']}", decision, SHARED)
    [sent] = eventually(lambda: console.api("orders?search=01900000223", token=SHARED)["entries"])
    wanted = {"orders": [sheeted, sent["uid"]]}
    assert console.api("sheet", wanted, SHARED)["left_out"] == []
    eventually(lambda: console.api(f"orders/{sheeted}", token=SHARED)["order"]["stage"] == "booked")
    with open_console(shop) as anew:
        eventually(lambda: lists(anew) == lists(console))
        assert [each["cause"] for each in anew.api("sheet", wanted, SHARED)["left_out"]] == ["on_sheet"] * 2
        assert anew.api("sheet", wanted | {"again": True}, SHARED)["count"] == 2

    # Only the clerk gave this phone, so the letter is found through its order.
    assert console.api("letters?status=all&search=zorawar", token=SHARED)["total"] == 1
    # In a process of its own, since the browser's event loop runs in this thread.
    shop.fordo("forget", "--phone", "01900000223", "--yes")
    eventually(
        lambda: (
            not any(
                console.api(f"{each}search=zorawar", token=SHARED)["total"]
                for each in ("orders?", "letters?status=all&")
            )
        )
    )
