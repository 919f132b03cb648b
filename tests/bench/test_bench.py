"""That the benchmark measures what it says. Its figures are no test's business."""

import json

import pytest

from pipeline import FordoError
from pipeline.bench.alone import load_inbox
from pipeline.bench.conversations import read_labels, workloads
from pipeline.bench.run import read_workload
from pipeline.bench.through_kafka import time_worker
from pipeline.settings import load_settings


def test_no_message_is_timed_twice_or_after_it_warmed_up(tmp_path):
    (tmp_path / "messages.txt").write_text("".join(f"{number % 30} ta mug\n" for number in range(90)))
    workload = read_workload([tmp_path / "messages.txt"])
    assert sorted([*workload.warm_up, *workload.timed]) == sorted(f"{number} ta mug" for number in range(30))


def test_too_few_messages_are_refused(tmp_path):
    (tmp_path / "messages.txt").write_text("1 ta mug\n" * 90)
    with pytest.raises(FordoError, match="20 different messages, and got 1"):
        read_workload([tmp_path / "messages.txt"])


def test_the_core_and_the_plain_encoder_get_the_same_turns_and_so_do_early_and_late():
    core, _, plain, early, late = workloads(read_labels([])).values()

    def conversations(lines):
        return {json.loads(line)["meta"]["conversation"] for line in lines}

    def texts(lines):
        return [json.loads(line)["text"] for line in lines]

    assert (texts(core.timed), texts(early.timed)) == (plain.timed, texts(late.timed))
    assert conversations(core.warm_up).isdisjoint(conversations(core.timed))
    assert conversations(late.warm_up) == conversations(late.timed) != conversations(early.timed)


def test_a_refused_turn_is_not_timed_as_a_read_one():
    with pytest.raises(FordoError, match="refused, and so cannot be timed: the text is empty"):
        load_inbox(load_settings())([json.dumps({"text": "", "meta": {"conversation": "c", "sent_at": 0}})])


def test_the_worker_is_timed_at_the_rate_asked_for(broker):
    shipped = read_workload([])
    workload = shipped._replace(warm_up=shipped.warm_up[:2], timed=shipped.timed[:21])
    timing = time_worker(broker.address, ["--backend=first"], workload, rate=40)
    assert timing.messages == 21
    assert 0 < timing.messages_per_second < 42
    assert 0 < timing.latency_ms["p50"] <= timing.latency_ms["p99"]
    assert timing.peak_megabytes > 50
