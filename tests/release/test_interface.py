"""Today's commands, settings and names include the release's. test_kafka.py has the routes and metrics."""

import importlib.util
import re

import pytest

from pipeline.settings import load_settings
from tests.release.support import fordo, load, lost, public_names

VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")


def takes_the_same_calls(old, new):
    positional = [parameter for parameter in old if parameter["kind"].startswith("POSITIONAL")]
    by_name = {parameter["name"]: parameter for parameter in new}
    added = [parameter for parameter in new if parameter["name"] not in {each["name"] for each in old}]
    return (
        not lost(positional, new[: len(positional)])
        and not any(lost(parameter, by_name.get(parameter["name"])) for parameter in old)
        and all("default" in parameter or parameter["kind"] in VARIADIC for parameter in added)
    )


@pytest.mark.parametrize("command", load("interface/commands.json"))
def test_a_command_keeps_its_flags(command):
    # Only where a flag is listed, and not where another's help mentions it.
    listed = " ".join(re.findall(r"^  (-\S+(?: \S+)*)", fordo(command, "--help"), re.MULTILINE))
    assert set(load("interface/commands.json")[command]) <= set(re.findall(r"--?[\w-]+", listed))


@pytest.mark.parametrize("module", ["orders", "curve", "generation_speed"])
def test_the_modules_that_the_manual_runs_exist(module):
    assert importlib.util.find_spec(f"pipeline.learn.{module}")


def test_settings_keep_their_names_and_defaults():
    retuned = {"batch_wait_ms": 25}  # it changes when records come, and not what they hold
    assert not lost(load("interface/settings.json") | retuned, load_settings().model_dump(mode="json"))


def test_public_names_keep_their_attributes_and_signatures():
    stored, today = load("interface/names.json"), public_names()
    assert not stored.keys() - today.keys()
    callables = {path: parameters for path, parameters in stored.items() if parameters is not None}
    assert not [
        path for path, old in callables.items() if today[path] is None or not takes_the_same_calls(old, today[path])
    ]
