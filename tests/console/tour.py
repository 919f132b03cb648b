"""`python -m tests.console.tour FOLDER` saves the console's screenshots, the manual's among them.

A real worker makes the orders, but it reads the chats as they are marked here.
"""

import base64
import sys
import tempfile
from pathlib import Path

from pipeline.stream.local.broker import Broker
from tests.console.browser import PHONE, chromium
from tests.console.clerk import PATIENCE, eventually, thread_console
from tests.support.chat_shop import QUICK, ChatShop
from tests.support.profile import PRODUCTS, PROFILE
from tests.support.shop import SHORT_SESSIONS

TALL = {"viewport": {"width": 1280, "height": 1000}}
TOKEN = "a-token-for-the-tour-only"
SHOWN = """
c | @image এই {m জামদানি শাড়ি} কত?
s | {m জামদানি শাড়ি} {u ৩২০০} টাকা। ডেলিভারি ঢাকায় {fi ৭০}, বাইরে {fo ১৩০}
c buy | {v লাল} {q ২টা} নেব
c | {n তুলি দাস} {ph ০১৭০০-০০০৪১২}
c | {a স্টেশন রোড, নাটোর}
c pay | {adv 500} bkash korechi
"""
CHAT = "c | {m %s} koto?\ns | {u %d}. Dhaka {fi 70}, baire {fo 130}\nc buy | {q %d ta} nibo\nc | {n %s} {ph %s}\n%s"
CUSTOMERS = [
    ("Premium Kabli", 1450, 1, "Rumi Akter", "01700000123", "c | {a College road, Feni}"),
    ("Panjabi", 1200, 2, "Habib", "01900000221", "c | {a School road, Kaliganj}"),
    ("three piece", 1850, 1, "Nadia Khan", "01800000310", "c | {a House 4, Dhanmondi, Dhaka}"),
    ("লুঙ্গি", 400, 3, "জয়নাল মিয়া", "01300000871", "c | {a উকিলপাড়া, ভোলা}"),
    ("katan saree", 2600, 1, "Sumi", "01600000544", ""),
    ("fotua", 650, 2, "Farhan", "01500000902", "c | {a Zindabazar, Sylhet}"),
    ("bed sheet", 990, 2, "Mitali Das", "01400000733", "c | {a Sadar road, Barishal}"),
]
# A screenshot's name, what is clicked before it, and what it waits for.
STOPS = [
    ("letters", "nav [data-key=letters]", ".entries a"),
    ("letter", ".entries a", ".due:not(.outdated)"),
    ("orders", ".back:visible, nav [data-key=orders]:visible", ".list"),
    ("orders", "nav [data-key=orders]", ".sums dd"),
    ("sheet", ".sums button", "dialog .banner"),
    ("orders", "dialog header button", ".sums dd"),
    ("order", ".entries a:has(.stage-standing)", ".due:not(.outdated)"),
    ("more", ".actions .others", ".menu"),
]


def photograph(browser, url, folder):
    for language in ("en", "bn"):
        for device, options in {"desktop": TALL, "phone": PHONE}.items():
            with browser.new_context(locale=language, timezone_id="Asia/Dhaka", **options) as context:
                page = context.new_page()
                page.set_default_timeout(PATIENCE * 1000)
                page.add_init_script(f"localStorage.setItem('fordo.token', '{TOKEN}')")
                page.goto(url)
                for name, link, ready in STOPS:
                    page.locator(link).first.click()
                    page.locator(ready).first.wait_for()
                    page.mouse.move(0, 0)
                    if name == "letter":
                        page.locator(".figure-advance input").fill("500")
                        page.locator(".editor[aria-busy=false]").wait_for()
                        page.locator(".pane").evaluate("pane => pane.scrollTo(0, 0)")
                    page.screenshot(path=folder / f"{name}-{device}-{language}.png")
                    if name == "letter":
                        page.locator(".bill").evaluate("bill => bill.parentNode.scrollIntoView()")
                        page.screenshot(path=folder / f"bill-{device}-{language}.png")


def put_side_by_side(browser, files, path):
    page = browser.new_page(viewport={"width": 376 * len(files) + 16, "height": 772})
    images = (f'<img src="data:image/png;base64,{base64.b64encode(file.read_bytes()).decode()}">' for file in files)
    page.set_content(f'<body style="display: flex; gap: 16px; margin: 16px; background: #dbe1dd">{"".join(images)}')
    page.screenshot(path=path)


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Broker(Path(scratch), properties=SHORT_SESSIONS) as broker,
        ChatShop(broker.address, Path(scratch)) as shop,
    ):
        files = {"products.csv": PRODUCTS, "shop.toml": PROFILE, "clerks.toml": f'[Mitu]\ntoken = "{TOKEN}"'}
        for name, text in files.items():
            (shop.folder / name).write_text(text)
        profile = {"shop": shop.folder / "shop.toml"}
        shop.start_worker(**QUICK, **profile)
        shop.say(SHOWN, "c-1041")
        shop.letters_of("c-1041")
        for number, customer in enumerate(CUSTOMERS):
            shop.say(CHAT % customer, f"c-{1042 + number}", ago=3600 * (number % 3 == 0))
        with (
            thread_console(shop, console_clerks=shop.folder / "clerks.toml", **profile) as console,
            chromium() as browser,
        ):
            eventually(lambda: console.api("letters", token=TOKEN)["total"] >= 3)
            [order] = eventually(lambda: console.api("orders?search=farhan", token=TOKEN)["entries"])
            form = {name: value for name, value in order["data"].items() if not name.endswith("_taka")}
            paid = {"action": "paid", "revision": 1, "form": form, "bill": {"advance": "300"}}
            console.api(f"orders/{order['uid']}", paid, TOKEN)
            photograph(browser, console.url, folder)
            for language in ("en", "bn"):
                phones = [folder / f"{name}-phone-{language}.png" for name in ("orders", "letter", "bill")]
                put_side_by_side(browser, phones, folder / f"phones-{language}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
