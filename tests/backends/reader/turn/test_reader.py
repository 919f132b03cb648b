import numpy as np
import torch

from pipeline.backends.reader.config import SHIPPED, load_config
from pipeline.backends.reader.lexical.ensemble import LexicalEnsemble, lexical_file
from pipeline.backends.reader.lexical.network import load_lexical
from pipeline.backends.reader.order.encoder import Encoder
from pipeline.backends.reader.order.passages import CONTEXT_TURNS, Passage
from pipeline.backends.reader.turn.reader import TurnReader
from pipeline.backends.reader.weights import load_weights
from pipeline.learn.train import lexical
from pipeline.learn.train.order.fit import Supervised
from pipeline.learn.train.order.network import Network
from pipeline.text import find

FOLDER = SHIPPED / "turn"


def test_the_int8_graph_reads_each_turn_as_the_network_read_it_among_later_ones(labelled):
    config = load_config(FOLDER)
    windows = [
        [Passage(find(turn["text"]).words[:24], turn["who"] == "shop", turn.get("attachment")) for turn in turns]
        for turns in (label["turns"][:5] for label in labelled("chats-dev")[:12])
    ]
    with torch.no_grad():
        trained = Network(config, load_weights(FOLDER, config.base)).eval()(windows).scores()
    excerpts = [window[: at + 1] for window in windows for at in range(len(window))]
    gaps, label_gaps = [], []
    for wanted, scores in zip(trained, Encoder(FOLDER, config).score_last(excerpts), strict=True):
        gaps += np.abs(wanted.roles[: len(scores.roles)] - scores.roles).max(axis=1).tolist()
        label_gaps.append(np.abs(wanted.labels["act"] - scores.labels["act"]).max())
    assert np.mean(gaps) < 0.02
    assert np.mean(label_gaps) < 0.03


def excerpts_of(turns):
    passages = [Passage(find(t["text"]).words, t["who"] == "shop", t.get("attachment"), t["text"]) for t in turns]
    return [passages[max(at - CONTEXT_TURNS, 0) : at + 1] for at in range(len(passages))]


def test_a_lexical_network_reads_each_turn_as_it_was_trained_to_among_later_ones(labelled, monkeypatch):
    monkeypatch.setattr("pipeline.backends.reader.lexical.ensemble._SHARPNESS", 1)
    config, (vocabulary, weights) = load_config(FOLDER), load_lexical(lexical_file(FOLDER, 1))
    network = lexical.Network(config, len(vocabulary), weights).eval()
    excerpts = excerpts_of(max((label["turns"] for label in labelled("chats-dev")[:12]), key=len))
    with torch.no_grad():
        words, votes = network(lexical.pack([Supervised(each[-1], None) for each in excerpts], vocabulary, config))
    own = words.split([len(each[-1].words) + 1 for each in excerpts])
    [read] = LexicalEnsemble([lexical_file(FOLDER, 1)], config).score_groups([excerpts])
    gaps, label_gaps = [], []
    for scores, wanted, vote in zip(read, own, votes, strict=True):
        gaps += np.abs(scores.roles - wanted[1:, :-1].softmax(dim=1).numpy()).max(axis=1).tolist()
        acts = vote[: len(config.labels["act"])].softmax(dim=0).numpy()
        label_gaps.append(np.abs(scores.labels["act"] - acts).max())
    assert (max(gaps) < 0.1, np.mean(gaps) < 0.005, np.mean(label_gaps) < 0.01) == (True, True, True)


def test_a_turn_is_read_the_same_alone_and_in_any_batch(labelled):
    excerpts = [excerpt for label in labelled("chats-dev")[:12] for excerpt in excerpts_of(label["turns"])]
    alone = TurnReader(FOLDER)
    singly = [tagged for excerpt in reversed(excerpts) for tagged in alone.tag([excerpt])]
    assert [*TurnReader(FOLDER).tag(excerpts)] == singly[::-1]
