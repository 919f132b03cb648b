import json
from pathlib import Path

import numpy as np
import pytest

from pipeline.learn.train.driver import Options, train_reader
from pipeline.task.definition import load_task

BOOKING = Path("examples/booking")


@pytest.fixture
def save(tmp_path):
    """Writes JSON lines, and gives their path."""

    def save(*lines, name="examples.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines))
        return tmp_path / name

    return save


@pytest.fixture(scope="module", autouse=True)
def short_trainings():
    """Fewer variations of each example, and no time spent on making the weights' files small."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pipeline.learn.train.generic.trainer._MAX_COPIES", 3)
        patch.setattr(np, "savez_compressed", np.savez)
        yield


@pytest.fixture(scope="module")
def booking_reader(tmp_path_factory):
    """The tutorial's reader with a short training, and the report on it."""
    folder = tmp_path_factory.mktemp("trained") / "booking"
    task = load_task(BOOKING / "booking.json")
    return folder, train_reader(task, [BOOKING / "train.jsonl"], folder, Options(steps=30))
