import pytest

pytest.register_assert_rewrite("tests.console.clerk")


@pytest.fixture(scope="module")
def console(open_shop):
    from tests.console.clerk import command_console

    with command_console(open_shop) as running:
        yield running
