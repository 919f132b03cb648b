"""The browser in which a clerk opens the console, and a proxy that adds TLS."""

import asyncio
import contextlib
import shutil
import ssl
import threading

import trustme
from playwright.sync_api import expect, sync_playwright

from tests.console.clerk import PATIENCE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
# The browser is told that this name is the loopback address.
PROXY_NAME = "console.test"

expect.set_options(timeout=PATIENCE * 1000)


@contextlib.contextmanager
def chromium():
    flags = [
        "--disable-gpu",
        "--disable-quic",
        "--no-proxy-server",
        f"--host-resolver-rules=MAP {PROXY_NAME} 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def expect_open(page, letter):
    """Until the case takes actions."""
    case = page.locator(f'.pane:not([inert]) .case[data-uid="{letter["uid"]}"]')
    expect(case.locator(".actions .primary")).to_be_enabled()


def overflows(page):
    boxes = page.locator("html, main, .pane, .list")
    return boxes.evaluate_all("boxes => boxes.some((box) => box.scrollWidth > box.clientWidth)")


@contextlib.contextmanager
def tls_proxy(port):
    """Gives the URL under which it serves the console at this port. It passes `Host` on."""

    async def pump(reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(2**16):
                writer.write(data)

    async def relay(reader, writer):
        with contextlib.suppress(asyncio.CancelledError):
            inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(pump(reader, inner_writer), pump(inner_reader, writer))

    async def stop():
        server.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        await asyncio.gather(*(task for task in others if task.cancel()), return_exceptions=True)

    context, loop = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), asyncio.new_event_loop()
    trustme.CA().issue_cert(PROXY_NAME).configure_cert(context)
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    server = asyncio.run_coroutine_threadsafe(asyncio.start_server(relay, "127.0.0.1", 0, ssl=context), loop).result()
    try:
        yield f"https://{PROXY_NAME}:{server.sockets[0].getsockname()[1]}/"
    finally:
        asyncio.run_coroutine_threadsafe(stop(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
