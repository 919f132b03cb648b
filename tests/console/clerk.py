"""A console to test against."""

import asyncio
import contextlib
import functools
import secrets
import signal
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import orjson

from pipeline.console import open_console
from tests.support import marked
from tests.support import shop as shops
from tests.support.shop import NO_DISTRICT, message

PATIENCE = 30
eventually = functools.partial(shops.eventually, patience=PATIENCE)


class Console:
    def __init__(self, url):
        self.url, self.port = url, urlsplit(url).port

    def request(self, path, body=None, headers=None):
        """The response, with its body in `content`. A body makes it a POST."""
        headers = ({} if body is None else {"Content-Type": "application/json"}) | (headers or {})
        body = orjson.dumps(body) if isinstance(body, dict) else body
        with contextlib.closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            response.content = response.read()
        return response

    def api(self, path, body=None, token=None):
        response = self.request(f"/api/{path}", body, token and {"Authorization": f"Bearer {token}"})
        assert response.status == 200, response.content
        return orjson.loads(response.content)

    def decide(self, letter, action, status="open", **more):
        seen = {"replays": letter["replays"], "status": status}
        return self.api(f"letters/{letter['uid']}", {"action": action, **seen, **more})


def _with_view(shop, settings):
    return {"console_view": shop.folder / f"view-{secrets.token_hex(4)}.sqlite"} | settings


@contextlib.contextmanager
def command_console(shop, /, **settings):
    """`fordo console`, which must also stop cleanly. It starts as a script's background job does, deaf to SIGINT."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    process = shop.start_command("console", "--console-port", 0, "--wait", PATIENCE, **_with_view(shop, settings))
    signal.signal(signal.SIGINT, handler)
    try:
        line = process.stdout.readline()
        assert "http://127.0.0.1:" in line, process.stderr.read()
        yield Console(line.split()[-1])
        process.terminate()
        assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == ("", 0)
    finally:
        process.kill()


@contextlib.contextmanager
def thread_console(shop, /, patience=PATIENCE, **settings):
    """The same console in a thread, which starts far sooner."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    stack = contextlib.AsyncExitStack()
    try:
        opening = stack.enter_async_context(
            open_console(shop.settings(console_port=0, **_with_view(shop, settings)), patience)
        )
        yield Console(asyncio.run_coroutine_threadsafe(opening, loop).result())
    finally:
        asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def new_letter(shop, name, text=NO_DISTRICT, **more):
    shop.publish(message(name, text, **more))
    return shop.about(name)[0]


def marked_letter(shop, name, body, task, profile=None, meta=None):
    """The letter that a worker would write if it read this message as it is marked."""
    source = {"topic": shop.input, "partition": 0, "offset": secrets.randbelow(10**9), "part": 0}
    letter = marked.read(profile, body, "order cod", task, meta).to_dict() | {"id": name, "source": source}
    shop.publish(orjson.dumps(letter), topic=shop.dead)
    return letter


def results_of(shop, letter):
    return [result for result in shop.results() if result["uid"] == letter["uid"]]
