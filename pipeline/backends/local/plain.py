"""One row at a time, on the model's own cache: slower than `packed`, and right for any architecture."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from transformers import PreTrainedModel


class PlainRunner:
    def __init__(self, model: PreTrainedModel) -> None:
        self._model = model
        self._prefix: Sequence[int] = ()
        self._prefix_cache: Any = None
        self._rows: dict[int, tuple[list[int], Any]] = {}

    def start(self, prefix: Sequence[int]) -> None:
        if prefix != self._prefix:
            self._prefix, self._prefix_cache = prefix, self._forward(prefix, len(prefix), None)[1]
        self._rows = {}

    def feed(self, tokens: Mapping[int, Sequence[int]]) -> torch.Tensor:
        logits = []
        for row, own in tokens.items():
            earlier, cache = self._rows.get(row) or (list(self._prefix), copy.deepcopy(self._prefix_cache))
            last, cache = self._forward([*earlier, *own], len(own), cache)
            self._rows[row] = [*earlier, *own], cache
            logits.append(last)
        return torch.stack(logits)

    @torch.no_grad()
    def _forward(self, tokens: Sequence[int], new: int, cache: Any) -> tuple[torch.Tensor, Any]:
        ids = torch.tensor([tokens if cache is None else tokens[-new:]], device=self._model.device)
        cached = {} if cache is None else {"past_key_values": cache}
        output = self._model(input_ids=ids, use_cache=True, logits_to_keep=1, **cached)
        return output.logits[0, -1], output.get("past_key_values")
