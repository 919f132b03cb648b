"""Single messages as a clerk mends them: in headless Chromium, against a real broker and worker."""

import functools
import http.server
import threading
from concurrent.futures import ThreadPoolExecutor

import orjson
from playwright.sync_api import expect

from pipeline.errors import FordoError
from pipeline.stream.kafka.topic_reader import TopicReader
from pipeline.task.definition import load_task
from tests.console.browser import PHONE, expect_open, overflows
from tests.console.clerk import eventually, marked_letter, new_letter, results_of, thread_console
from tests.support.shop import NO_DISTRICT, ORDER, message

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b>'
PRESS_AS_IT_OPENS = """uid => new MutationObserver((_, observer) => {
    if (!document.querySelector(`.case[data-uid="${uid}"]`)) return;
    observer.disconnect();
    window.pressed = !dispatchEvent(new KeyboardEvent("keydown", {code: "KeyX", altKey: true, cancelable: true}));
}).observe(document.body, {childList: true, subtree: true})"""


def search(page, words, count):
    page.get_by_role("searchbox").fill(words)
    expect(page.locator(".more")).to_contain_text(f"of {count}")


def let_it_poll(page):
    """The page polls every five seconds, by its own clock."""
    page.clock.run_for(5000)


def test_a_clerk_works_through_the_list_from_the_keyboard_and_one_order_arrives(open_shop, console, visit):
    first = new_letter(open_shop, "keys-1", f"😍😍 {NO_DISTRICT}")
    second, third = new_letter(open_shop, "keys-2"), new_letter(open_shop, "keys-3")
    page = visit(console)
    keys, notice = page.keyboard, page.locator("#notice")
    search(page, "keys-", 3)
    expect(page.get_by_role("button", name="Detail missing 3")).to_be_visible()

    keys.press("Alt+j")
    expect_open(page, first)
    spans = sorted((s["start"], s["text"]) for found in first["evidence"].values() for s in found["spans"])
    assert len(spans) >= 3
    expect(page.locator(".message mark")).to_have_text([text for _, text in spans])
    expect(page.locator(".errors")).to_have_text("District: The message does not say.")
    expect(page.get_by_label("Quantity")).to_have_value("2")
    expect(page.get_by_label("District")).to_be_focused()

    keys.press("Alt+c")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    keys.type("Atlantis")
    expect(page.get_by_label("District")).to_have_value("Atlantis")
    expect(page.locator(".due:not(.outdated)")).to_have_text("Total৳2,400")
    keys.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("District: It must be one from the list.")
    expect(page.get_by_label("District")).to_be_focused()
    assert open_shop.read(f"{open_shop.name}.replay") == []

    keys.press("Control+a")
    keys.type("Comilla")
    keys.press("Enter")
    expect(page.get_by_label("Yes")).to_be_focused()
    keys.press("Control+Enter")
    expect(notice).to_contain_text("Sent.panjabi × 2 · কুমিল্লা · Total ৳2,400")
    expect_open(page, second)

    # Neither reading it again nor a reload loses what was typed, or changes the message's time.
    time = console.api(f"letters/{second['uid']}")["entry"]["time"]
    keys.type("Bhola")
    keys.press("Alt+r")
    expect(notice).to_contain_text("it still needs you: Detail missing")
    expect(page.locator(".title")).to_contain_text("Read again: 1×")
    expect(page.get_by_label("District")).to_have_value("Bhola")
    assert console.api(f"letters/{second['uid']}")["entry"]["time"] == time
    page.reload()
    expect(page.get_by_label("District")).to_have_value("Bhola")

    # The second press comes just as the next letter does.
    search(page, "keys-", 2)
    page.evaluate(PRESS_AS_IT_OPENS, third["uid"])
    keys.press("Alt+x")
    expect(notice).to_contain_text("Dismissed.")
    expect_open(page, third)
    assert page.evaluate("window.pressed") and console.api(f"letters/{third['uid']}")["entry"]["status"] == "open"
    keys.press("Escape")
    expect(page.locator(".entries a")).to_be_focused()

    page.goto(f"{console.url}#/letters/{first['uid']}")
    expect(page.locator(".card", has_text="What was sent")).to_contain_text("Districtকুমিল্লা")
    expect(page.locator(".history")).to_contain_text("Corrected · A clerk")

    open_shop.wait_until_done(f"{open_shop.name}.replay")
    [order] = open_shop.results()
    assert (order["id"], order["data"]) == ("keys-1", first["partial"] | {"district": "কুমিল্লা"})
    origins = {pointer: found["origin"] for pointer, found in order["evidence"].items()}
    assert origins == {pointer: found["origin"] for pointer, found in first["evidence"].items()} | {
        "/district": "person"
    }

    page.clock.install()
    page.get_by_role("link", name="Overview").press("Enter")
    expect(page.locator(".tiles dd")).to_have_text(["3", "0%", "1", "1"])
    page.get_by_text("Show as a table").first.click()
    new_letter(open_shop, "keys-4")
    eventually(lambda: let_it_poll(page) or page.locator(".tiles dd").first.inner_text() == "4")
    expect(page.locator("details[open] table")).to_be_visible()


def test_the_second_of_two_clerks_is_told_in_bangla_on_a_phone(open_shop, console, visit):
    letter = new_letter(open_shop, "two", f"{NO_DISTRICT} {'x' * 200}")
    page = visit(console, f"letters/{letter['uid']}", **PHONE)
    page.get_by_label("District").fill("ভোলা")
    page.get_by_role("link", name="List").tap()
    page.get_by_role("button", name="বাংলা").tap()
    page.locator(f'a[data-key="{letter["uid"]}"]').tap()
    expect(page.get_by_label("জেলা")).to_have_value("ভোলা")
    assert page.evaluate("async () => (await document.fonts.load('1em Fordo Bangla', 'ক৳')).length") == 1
    expect(page.locator(".errors")).to_have_text("জেলা: মেসেজে এটি বলা নেই।")
    assert not overflows(page)

    console.decide(letter, "correct", form=letter["partial"] | {"district": "ফেনী"})
    page.get_by_role("button", name="পাঠান").tap()
    expect(page.locator("#notice")).to_contain_text("একজন কর্মী আগেই ঠিক করেছেন")
    assert [result["data"]["district"] for result in eventually(lambda: results_of(open_shop, letter))] == ["ফেনী"]


def test_of_clerks_who_send_at_once_from_two_consoles_one_wins(open_shop, console):
    letter = new_letter(open_shop, "race")
    districts = ["ফেনী", "ভোলা", "ঢাকা", "খুলনা"]

    def send(review, district):
        return review.decide(letter, "correct", form=letter["partial"] | {"district": district})["outcome"]

    with thread_console(open_shop) as other, ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(send, [console, other] * 2, districts))
    assert outcomes.count("result") == 1 and set(outcomes) <= {"result", "stale", "queued"}
    open_shop.wait_until_done(f"{open_shop.name}.replay")
    [order] = eventually(lambda: results_of(open_shop, letter))
    assert order["data"]["district"] == districts[outcomes.index("result")]


def test_a_preview_that_arrives_after_the_send_is_refused_cleanly(open_shop, console):
    letter = marked_letter(open_shop, "late", "{i panjabi} {q 2ta} {a Feni}", "order")
    preview = f"/api/letters/{letter['uid']}/preview"
    eventually(lambda: console.request(preview, {}).status == 200)
    form = {"district": "Feni", "product": "panjabi", "quantity": "1", "cod": True}
    console.decide(letter, "correct", form=form, bill={"total": "900"})
    eventually(lambda: console.request(preview, {}).status == 404)


def test_a_customers_text_is_never_markup(open_shop, console, visit):
    text = f"{MARKUP} {NO_DISTRICT}"
    letter = new_letter(open_shop, MARKUP, text, meta={MARKUP: MARKUP})
    page = visit(console, f"letters/{letter['uid']}")

    def is_inert():
        return page.locator("main img, main script, #notice img").count() == 0 and not page.evaluate("window.ran")

    expect(page.locator(".message")).to_have_text(text)
    expect(page.locator(".entries [aria-current]")).to_contain_text(MARKUP)
    expect(page.locator(".title")).to_contain_text(MARKUP)
    page.get_by_label("District").fill("Feni")
    page.get_by_label("Product").fill(MARKUP)
    page.get_by_label("Total").fill("2.000")
    expect(page.locator(".due:not(.outdated)")).to_contain_text("৳2,000")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#notice")).to_contain_text(MARKUP)
    assert is_inert()

    page.get_by_role("link", name="Try", exact=True).click()
    before = len(open_shop.read(open_shop.input))
    page.get_by_label("message").fill(f"{ORDER} {MARKUP}")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("row", name="District")).to_contain_text("ফেনী")
    expect(page.locator(".message")).to_have_text(f"{ORDER} {MARKUP}")
    assert is_inert() and len(open_shop.read(open_shop.input)) == before
    page.get_by_label("message").fill(" ")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".answer")).to_have_text("Write a message first.")
    # Even a slip in the page's own code could not parse a string as markup.
    attempt = "text => { try { document.body.innerHTML = text } catch (error) { return error.name } }"
    assert page.evaluate(attempt, MARKUP) == "TypeError"


def test_a_page_of_another_site_cannot_dismiss_a_letter(open_shop, console, browser, tmp_path):
    letter = new_letter(open_shop, "other-site")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, browser.new_context() as context:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page = context.new_page()
        page.goto(f"http://localhost:{site.server_port}/")
        # A form can spell JSON without asking the server first.
        page.set_content(
            f'<form method="post" enctype="text/plain" action="{console.url}api/letters/{letter["uid"]}">'
            """<input name='{"action":"dismiss","replays":0,"status":"open","form":{"a":"' value='"}}'><button>"""
        )
        with page.expect_response("**/api/**") as answer:
            page.get_by_role("button").click()
        site.shutdown()
    assert answer.value.status == 403
    assert console.api(f"letters/{letter['uid']}")["entry"]["status"] == "open"


def test_a_message_with_two_products_is_split_and_none_is_dropped_unasked(open_shop, console, visit):
    body = "{i panjabi} {q 2 ta} {p 2400}, {i lungi} {q 1 ta} {p 400}, {a Feni}"
    letter = marked_letter(open_shop, "split", body, "order")
    page = visit(console, f"letters/{letter['uid']}")

    def enter(line, *values):
        for label, value in zip(("Product", "Quantity", "Price each"), values, strict=True):
            page.get_by_label(label).nth(line).fill(value)

    enter(0, "panjabi", "2", "1200")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("dialog")).to_contain_text("orders 2 products, and you have entered 1")
    page.get_by_role("button", name="Go back").click()
    enter(1, "lungi", "১", "৪০০")
    page.get_by_label("Delivery charge").fill("120")
    expect(page.locator(".due:not(.outdated) b")).to_have_text("৳2,520 + ৳400")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#notice p")).to_have_text(
        ["panjabi × 2 · ফেনী · Total ৳2,520", "lungi × 1 · ফেনী · Total ৳400"]
    )
    results = [each for each in open_shop.results() if each["id"].startswith("split")]
    assert [(each["id"], each["data"]["price_taka"]) for each in results] == [("split", 2520), ("split#2", 400)]
    assert len({each["uid"] for each in results}) == 2


def test_thirty_greetings_are_dismissed_at_once_and_brought_back(open_shop, console, visit):
    open_shop.publish(*(message(f"greeting-{number}", "salam") for number in range(30)))
    eventually(lambda: console.api("letters?search=salam")["total"] == 30)
    page = visit(console, **PHONE)
    search(page, "salam", 30)
    scrolled = "() => document.querySelector('.list').scrollTop"
    page.locator(".entries a").nth(20).scroll_into_view_if_needed()
    place = page.evaluate(scrolled)
    page.locator(".entries a").nth(20).tap()
    page.get_by_role("link", name="List").tap()
    expect(page.locator(".entries")).to_be_visible()
    assert page.evaluate(scrolled) == place > 0

    page.get_by_label("Select", exact=True).nth(20).check()
    page.get_by_role("button", name="Select all shown").tap()
    page.get_by_role("button", name="Dismiss").tap()
    expect(page.locator("#notice")).to_contain_text("Done: 30.")
    expect(page.locator(".entries li")).to_have_count(0)
    page.get_by_role("button", name="Undo").tap()
    expect(page.locator(".entries li")).to_have_count(30)


def test_a_click_outlasts_a_redraw_and_a_retry_after_a_cut_is_the_clerks_own(open_shop, console, visit):
    letter = new_letter(open_shop, "cut-1")
    page = visit(console)
    search(page, "cut", 1)
    new_letter(open_shop, "cut-2")
    eventually(lambda: console.api("letters?search=cut")["total"] == 2)
    page.locator(".entries a").first.hover()
    page.mouse.down()
    with page.expect_response("**/api/letters?*"):
        page.get_by_role("searchbox").dispatch_event("input")
    page.wait_for_timeout(200)
    page.mouse.up()
    expect_open(page, letter)

    def cut(route):
        if route.request.method != "POST":
            return route.abort()
        route.fetch()
        return route.abort()

    page.get_by_label("District").fill("Mirpur, Dhaka")
    page.route(f"**/api/letters/{letter['uid']}", cut)
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#notice")).to_contain_text("No confirmation came")
    page.unroute_all()
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#notice")).to_contain_text("Sent.Your earlier try had gone through.panjabi × 2 · ঢাকা")
    assert len(results_of(open_shop, letter)) == 1


def test_odd_messages_and_addresses_are_shown_as_what_they_are(open_shop, console, visit):
    texts = {"empty": " ", "long": "lomba " * 2000, "arabic": "السلام عليكم 2 ta saree"}
    empty, long, arabic = (new_letter(open_shop, name, text) for name, text in texts.items())
    page = visit(console, "letters/%E0")
    expect(page.locator(".pane")).to_contain_text("This is not here.")
    for letter, text in ((empty, "(no text)"), (long, "lomba lomba"), (arabic, "السلام")):
        page.goto(f"{console.url}#/letters/{letter['uid']}")
        expect_open(page, letter)
        assert page.locator(".message").inner_text().startswith(text)
    greeting, count = page.locator(".message bdi").last, page.locator(".message mark", has_text="2")
    assert greeting.bounding_box()["x"] < count.first.bounding_box()["x"]


def test_with_no_worker_a_request_is_shown_as_queued_and_outlasts_a_restart(open_shop, visit, tmp_path):
    letter, token, unread = new_letter(open_shop, "queued"), "a-token-for-tests-only", f"{open_shop.name}.unread"
    open_shop.create_topic(unread, 1)
    settings = {"console_token": token, "replay_topic": unread, "console_view": tmp_path / "view.sqlite"}
    with thread_console(open_shop, 0.2, **settings) as console:
        page = visit(console, f"letters/{letter['uid']}")
        page.get_by_label("Access token").fill("ভুল")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
        page.get_by_label("Access token").fill(token)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Dismiss").click()
        expect(page.locator("#notice")).to_contain_text("Queued, not done yet: Dismiss")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Access token")).to_be_visible()
    # This one would wait a minute for an answer.
    with thread_console(open_shop, 60, **settings) as console:
        page = visit(console, f"letters/{letter['uid']}", token)
        expect(page.locator(f'a[data-key="{letter["uid"]}"] .queued')).to_have_text("Queued: Dismiss")
        page.get_by_role("button", name="Read again").click()
        expect(page.locator("#notice")).to_contain_text("Not sent: “Dismiss” (A clerk) is still queued.")
        [request] = open_shop.read(unread)
        open_shop.publish({"key": request.key(), "value": request.value()}, topic=f"{open_shop.name}.replay")
        eventually(lambda: console.api(f"letters/{letter['uid']}", token=token)["queued"] is None)


def test_an_outage_is_told_in_bangla_on_a_phone_and_leaves_no_trace(open_shop, visit, monkeypatch):
    async def fail(*_):
        raise FordoError("cannot reach Kafka")

    letter = new_letter(open_shop, "outage")
    with thread_console(open_shop) as console:
        console.api(f"letters/{letter['uid']}")
        monkeypatch.setattr(TopicReader, "partitions", fail)
        page = visit(console, "overview", locale="bn", **PHONE)
        expect(page.locator("#health")).to_contain_text("ফর্দ এই মুহূর্তে অর্ডারের তথ্য পাচ্ছে না")
        expect(page.get_by_text("হিসাব এখনো দেখানো যাচ্ছে না।")).to_be_visible()
        expect(page.get_by_text("cannot reach Kafka")).to_be_hidden()
        page.clock.install()
        page.route("**/api/**", lambda route: route.abort())
        page.goto(f"{console.url}#/letters/{letter['uid']}")
        expect(page.locator(".pane")).to_contain_text("কনসোলের সাথে যোগাযোগ করা যাচ্ছে না")
        expect(page.locator("#health")).to_be_in_viewport()
        page.unroute_all()
        monkeypatch.undo()
        eventually(lambda: let_it_poll(page) or (page.locator(".case").count() and not page.inner_text("#health")))


def test_the_form_serves_lists_sets_labels_and_fields_that_may_be_null(shop, visit, tmp_path):
    schema = load_task("parcel").schema
    schema["properties"] |= {
        "care": {"type": "array", "items": {"enum": ["fragile", "cold", "gift"]}, "uniqueItems": True},
        "day": {"title": "Day of delivery", "enum": ["sat", "sun", "mon", "tue", "wed", "thu", "fri"]},
        "labels": {"type": "array", "items": {"type": "string"}},
        "call_first": {"type": ["boolean", "null"]},
    }
    (task := tmp_path / "task.json").write_bytes(orjson.dumps(schema))
    (rule := tmp_path / "rule.py").write_text(
        "from pipeline.records import Error\n"
        "def doubt(message, draft):\n"
        "    if draft.data['collect_taka']:\n"
        "        return Error('unsure', 'meaning', '/collect_taka', 'an advance may have been paid')\n"
    )
    settings = {"task": str(task), "rule": f"{rule}:doubt"}
    shop.start_worker(**settings)
    letter = new_letter(shop, "parcel", "saree 2 ta, 900 tk, Natore, 01300000871")
    with thread_console(shop, **settings) as console:
        page = visit(console, f"letters/{letter['uid']}", **PHONE)
        page.get_by_role("button", name="Add an item").tap()
        page.keyboard.type("gamcha")
        added = page.get_by_role("group", name="Item").last
        added.get_by_label("Size or colour").fill("lal")
        added.get_by_label("Quantity").fill("৬০")
        labels = page.get_by_role("group", name="Labels")
        for text in ("one", "two", "three"):
            labels.get_by_role("button", name="Add").click()
            page.keyboard.type(text)
        labels.get_by_role("button", name="Remove").nth(-3).dblclick()
        expect(labels.locator(".removed")).to_have_text(["Removed: oneUndo"])
        page.get_by_label("Recipient's name").fill("")
        page.get_by_label("gift").check()
        page.get_by_label("Day of delivery").select_option("tue")
        page.get_by_role("group", name="Call first").get_by_label("No", exact=True).check()
        assert not overflows(page)

        page.get_by_role("button", name="Send").tap()
        expect(page.get_by_role("alert")).to_contain_text("Items 2 › Quantity: It can be 50 at most.")
        added.get_by_label("Quantity").fill("")
        page.get_by_label("Total").fill("900")  # the old total counts for the new items once it is typed
        page.get_by_label("The amount is not known").check()
        expect(page.locator(".editor[aria-busy=false]")).to_be_visible()
        page.get_by_role("button", name="Send").tap()
        expect(page.get_by_text("All done.")).to_be_visible()
        page.get_by_role("link", name="Orders").tap()
        expect(page.locator(".entries a")).to_contain_text(["gamcha lal"])
        sheet = console.api("sheet", {})
        assert ([each["cause"] for each in sheet["left_out"]], sheet["is_recorded"]) == (["no_amount"], False)

    [result] = eventually(shop.results)
    assert result["data"] == letter["partial"] | {
        "items": [*letter["partial"]["items"], {"product": "gamcha", "variant": ["lal"], "quantity": None}],
        "name": None,
        "collect_taka": None,
        "care": ["fragile", "gift"],
        "labels": [*letter["partial"]["labels"], "two", "three"],
        "day": "tue",
        "call_first": False,
    }
    origins = [result["evidence"][f"/items/{index}/product"]["origin"] for index in (0, 1)]
    assert origins == ["message", "person"]
