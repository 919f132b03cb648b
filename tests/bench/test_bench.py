"""That the benchmark measures what it says. Its figures are no test's business."""

import pytest

from pipeline import FordoError
from pipeline.bench.run import read_workload
from pipeline.bench.through_kafka import time_worker


def test_no_message_is_timed_twice_or_after_it_warmed_up(tmp_path):
    (tmp_path / "messages.txt").write_text("".join(f"{number % 30} ta mug\n" for number in range(90)))
    workload = read_workload([tmp_path / "messages.txt"])
    assert sorted([*workload.warm_up, *workload.timed]) == sorted(f"{number} ta mug" for number in range(30))


def test_too_few_messages_are_refused(tmp_path):
    (tmp_path / "messages.txt").write_text("1 ta mug\n" * 90)
    with pytest.raises(FordoError, match="20 different messages, and got 1"):
        read_workload([tmp_path / "messages.txt"])


def test_the_worker_is_timed_at_the_rate_asked_for(broker):
    shipped = read_workload([])
    workload = shipped._replace(warm_up=shipped.warm_up[:2], timed=shipped.timed[:21])
    timing = time_worker(broker.address, ["--backend=first"], workload, rate=40)
    assert timing.messages == 21
    assert 0 < timing.messages_per_second < 42
    assert 0 < timing.latency_ms["p50"] <= timing.latency_ms["p99"]
    assert timing.peak_megabytes > 50
