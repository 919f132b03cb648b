import subprocess
import sys

import numpy as np
import pytest
import torch

from pipeline import Extractor, FordoError
from pipeline.backends.reader.config import SHIPPED, load_config
from pipeline.backends.reader.order.encoder import WINDOW, Encoder
from pipeline.backends.reader.order.passages import Passage
from pipeline.backends.reader.weights import load_weights
from pipeline.learn.train.order.network import Network
from pipeline.text import find

FOLDER = SHIPPED / "order"
ORDER = "2 ta cotton panjabi lagbe, total 2400 taka, Feni te pathaben, cash on delivery"
CHAT = "apnader page ta onek din dhore follow kori, khub valo lage. "


def test_the_int8_graph_agrees_with_the_network_that_was_trained(labelled):
    config = load_config(FOLDER)
    messages = [find(label["text"]).words[:WINDOW] for label in labelled("parcels-dev")[:24]]
    with torch.no_grad():
        network = Network(config, load_weights(FOLDER, config.base)).eval()
        logits = network([[Passage(words)] for words in messages])
    gaps, label_gaps = [], []
    for at, scores in enumerate(Encoder(FOLDER, config).score(messages)):
        gaps += np.abs(logits.roles[at, : len(messages[at])].softmax(-1).numpy() - scores.roles).max(axis=1).tolist()
        label_gaps.append(np.abs(logits.labels["payment"][at].softmax(-1).numpy() - scores.labels["payment"]).max())
    assert np.mean(gaps) < 0.01
    assert np.mean(label_gaps) < 0.02


@pytest.mark.parametrize("length", [0, 1, WINDOW - 1, WINDOW, WINDOW + 1, 2 * WINDOW - 32, 2 * WINDOW - 31, 500])
def test_every_word_is_scored_once_whatever_the_length(length):
    config = load_config(FOLDER)
    (scores,) = Encoder(FOLDER, config).score([find("word " * length).words])
    assert scores.roles.shape == (length, len(config.roles))


def test_an_order_beyond_the_first_window_is_read():
    (record,) = Extractor(min_confidence=0).extract([CHAT * 15 + ORDER])
    found = record.to_dict().get("data") or record.to_dict()["partial"]
    assert (found["district"], found["price_taka"]) == ("ফেনী", 2400)


def test_a_higher_threshold_turns_the_same_answer_into_unsure(orders):
    (result,) = orders.extract([ORDER])
    (letter,) = Extractor(min_confidence=1).extract([ORDER])
    assert 0.9 < result.confidence < 1
    assert letter.reason == "unsure"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("reader.json", b'{"format": 3}', "format"), ("weights.npz", b"not weights", "cannot read weights.npz")],
)
def test_a_broken_or_newer_reader_is_refused_by_name(tmp_path, name, content, cause):
    (tmp_path / "reader.json").write_bytes((FOLDER / "reader.json").read_bytes())
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FordoError, match=cause):
        Extractor(backend=f"reader:{tmp_path}")


def test_reading_never_imports_torch(orders):
    program = "import sys, pipeline; pipeline.Extractor().extract(['hi']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
