import contextlib
import os

import pytest

pytest.register_assert_rewrite("tests.console.clerk")


@pytest.fixture(scope="module")
def console(open_shop):
    from tests.console.clerk import command_console

    with command_console(open_shop) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    from tests.console.browser import CHROMIUM, chromium

    if not CHROMIUM and "REQUIRE_CHROMIUM" not in os.environ:
        pytest.skip("needs chromium; `source .ci/tools` installs it")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Open a page, which may neither throw, break its policy, nor ask any other server for anything."""
    from tests.console.browser import DESKTOP
    from tests.console.clerk import PATIENCE

    faults = []

    def open_page(console, place="", token=None, url=None, **options):
        url = url or console.url
        page = stack.enter_context(browser.new_context(**DESKTOP | options)).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(url) or faults.append(sent.url))
        if token:
            page.add_init_script(f"localStorage.setItem('fordo.token', '{token}')")
        page.goto(f"{url}#/{place}")
        return page

    with contextlib.ExitStack() as stack:
        yield open_page
    assert faults == []
