"""A lexical network as two int8 ONNX graphs: the part that reads a turn alone, and the part that knows its context."""

from collections.abc import Sequence

import numpy as np
from onnx import ModelProto

from pipeline.backends.reader.graph import Stage, as_model
from pipeline.backends.reader.lexical.network import ALONE, IN_CONTEXT
from pipeline.backends.reader.weights import Weights

_END = 2**31


class _LexicalStage(Stage):
    def layers(self, name: str, reaches: Sequence[int], hidden: str) -> str:
        """Each word beside its two neighbours."""
        for at, reach in enumerate(reaches):
            rows = self.standardised(hidden)
            padded = self.add("Pad", rows, np.array([reach, 0, reach, 0]))
            before, after = (
                self.add("Slice", padded, np.array([start]), np.array([end]))
                for start, end in ((0, -2 * reach), (2 * reach, _END))
            )
            inner = self.add("Relu", self.dense(self.add("Concat", before, rows, after, axis=1), f"{name}.{at}.out"))
            hidden = self.add("Add", hidden, self.dense(inner, f"{name}.{at}.back"))
        return hidden

    def pooled(self, name: str, rows: str) -> str:
        return self.add("Relu", self.add("ReduceMax", self.dense(rows, name), axes=[0]))

    def standardised(self, rows: str) -> str:
        width = self.pair("widen")[1].shape
        return self.add("SimplifiedLayerNormalization", rows, np.ones(width, np.float32), epsilon=1e-5, axis=-1)


def build_alone(weights: Weights) -> ModelProto:
    """From a turn's vectors to a row for each word, and one that sums the turn up."""
    stage = _LexicalStage("alone", weights, ["vectors"])
    hidden = stage.layers("alone", ALONE, stage.dense(stage.inputs[0], "widen"))
    node = stage.for_each(["vectors"], [hidden, stage.pooled("summary", stage.standardised(hidden))])
    return as_model("alone", [node], ["vectors"])


def build_in_context(weights: Weights) -> ModelProto:
    """From those rows and the summaries of the turns before to the logits of each word, and of the turn."""
    stage = _LexicalStage("in_context", weights, ["rows", "summaries"])
    rows, summaries = stage.inputs
    hidden = stage.add("Add", rows, stage.dense(summaries, "context"))
    hidden = stage.standardised(stage.layers("in_context", IN_CONTEXT, hidden))
    logits = [stage.dense(hidden, "words"), stage.dense(stage.pooled("pooled", hidden), "labels")]
    return as_model("in_context", [stage.for_each(["rows", "summaries"], logits)], ["rows", "summaries"])
