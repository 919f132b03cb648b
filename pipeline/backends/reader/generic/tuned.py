"""The fine-tuned encoder of a generic reader. It is the order reader's network, with the task's own outputs."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from pipeline.backends.reader.arrays import Array
from pipeline.backends.reader.config import ReaderConfig
from pipeline.backends.reader.generic.weights import columns_of
from pipeline.backends.reader.order.encoder import Encoder
from pipeline.text import Word

_LEAST_CHANCE = np.finfo(np.float32).tiny


def encoder_config(config: ReaderConfig) -> ReaderConfig:
    """A role for each position in each field's span. A position's logit is its role's less the first role's."""
    roles = ("", *(f"{place} {field}" for field, place in columns_of(config)[1]))
    return config.model_copy(update={"layers": config.tuned_layers, "roles": roles})


class TunedEncoder:
    def __init__(self, folder: Path, config: ReaderConfig) -> None:
        self._encoder = Encoder(folder, encoder_config(config))

    def logits(self, messages: Iterable[Sequence[Word]]) -> Iterator[tuple[Array, Array]]:
        """For each message, those of the labels' values and a row for each word, as `columns_of` lays them out."""
        for scores in self._encoder.score(messages):
            labels = np.concatenate([np.zeros(0, np.float32), *scores.labels.values()])
            roles = np.log(scores.roles + _LEAST_CHANCE)
            yield np.log(labels + _LEAST_CHANCE), roles[:, 1:] - roles[:, :1]
