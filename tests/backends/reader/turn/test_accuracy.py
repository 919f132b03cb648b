"""Floors for the shipped reader of turns on a development set."""

import json

from typer.testing import CliRunner

from pipeline.cli.app import app
from tests.backends.reader.conftest import SETS


def test_the_reader_of_turns_keeps_its_accuracy():
    arguments = ["eval", SETS / "chats-dev.jsonl", "--shop", SETS / "chats-shop.toml", "--json"]
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    [report] = json.loads(done.stdout)["configurations"].values()
    figures = {name: figure["value"] for name, figure in report["figures"].items()}
    assert figures["yield"] >= 0.78
    assert figures["precision"] >= 0.95
    assert figures["dropped"] <= 0.02
    assert figures["noise"] <= 0.1
