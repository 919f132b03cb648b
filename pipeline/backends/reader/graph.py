"""The encoder as an int8 ONNX graph, built from the weights so that no worker needs torch.

It takes a sequence of windows, and each passes a layer alone: there is no padding, and int8's ranges never depend on
the rest of the batch.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from pipeline.backends.reader.arrays import Array
from pipeline.backends.reader.config import ReaderConfig
from pipeline.backends.reader.weights import Weights, base_file

# x86 without VNNI adds two products of a byte and a weight in 16 bits. With 7-bit weights that sum cannot saturate.
_WEIGHT_LIMIT = 64
_DOMAIN = "com.microsoft"


class Stage:
    """What is done to one window before the next has its turn."""

    def __init__(self, name: str, weights: Weights, inputs: Sequence[str]) -> None:
        self.name, self.inputs, self._weights = name, [f"{name}.{each}" for each in inputs], weights
        self._nodes, self._constants = list[NodeProto](), list[TensorProto]()

    def add(self, operator: str, *inputs: str | np.ndarray, domain: str = "", **attributes: Any) -> str:
        output = f"{self.name}.value{len(self._nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def pair(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def dense(self, hidden: str, name: str) -> str:
        weight, bias = self.pair(name)
        scale = np.abs(weight).max(axis=1) / _WEIGHT_LIMIT
        rounded = np.rint(weight.T / scale).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", hidden, rounded, scale, "", bias, domain=_DOMAIN)

    def for_each(self, sequences: Sequence[str], outputs: Sequence[str]) -> NodeProto:
        given, taken = (
            [helper.make_tensor_value_info(end, TensorProto.FLOAT, None) for end in ends]
            for ends in (self.inputs, outputs)
        )
        body = helper.make_graph(self._nodes, self.name, given, taken, self._constants)
        return helper.make_node("SequenceMap", sequences, [f"{each}.all" for each in outputs], body=body)

    def _constant(self, value: np.ndarray) -> str:
        name = f"{self.name}.constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name


class _EncoderStage(Stage):
    def __init__(self, name: str, weights: Weights, architecture: dict[str, Any], has_bias: bool) -> None:
        super().__init__(name, weights, ["input", *["bias"] * has_bias])
        self._architecture = architecture

    def layer(self, hidden: str) -> str:
        name, heads = self.name, self._architecture["num_attention_heads"]
        projections = [self.dense(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        bias = ["", "", *self.inputs[1:]] if self.inputs[1:] else []
        attended = self.add("MultiHeadAttention", *projections, *bias, domain=_DOMAIN, num_heads=heads)
        hidden = self._add_back(hidden, attended, f"{name}.attention.output")
        widened = self.add("Gelu", self.dense(hidden, f"{name}.intermediate.dense"), domain=_DOMAIN)
        return self._add_back(hidden, widened, f"{name}.output")

    def norm(self, hidden: str, name: str) -> str:
        return self.add("LayerNormalization", hidden, *self.pair(name), epsilon=self._architecture["layer_norm_eps"])

    def _add_back(self, hidden: str, update: str, name: str) -> str:
        return self.norm(self.add("Add", hidden, self.dense(update, f"{name}.dense")), f"{name}.LayerNorm")


def build_graph(config: ReaderConfig, weights: Weights) -> ModelProto:
    architecture = json.loads(base_file(config.base, "config.json").read_bytes())
    sequence, biases, nodes = "windows", ["biases"] * config.reads_turns, []
    for layer in range(config.layers):
        stage = _EncoderStage(f"encoder.layer.{layer}", weights, architecture, config.reads_turns)
        hidden = stage.layer(stage.inputs[0] if layer else stage.norm(stage.inputs[0], "embeddings.LayerNorm"))
        if layer == config.layers - 1:
            weight, bias = stage.pair("head")
            hidden = stage.add("Add", stage.add("MatMul", hidden, weight.T), bias)
        nodes.append(stage.for_each([sequence, *biases], [hidden]))
        [sequence] = nodes[-1].output
    return as_model(config.name, nodes, ["windows", *biases])


def as_model(name: str, stages: Sequence[NodeProto], inputs: Sequence[str]) -> ModelProto:
    """It takes sequences, and gives those of its last stage."""
    given, taken = (
        [helper.make_tensor_sequence_value_info(end, TensorProto.FLOAT, None) for end in ends]
        for ends in (inputs, stages[-1].output)
    )
    return helper.make_model(
        helper.make_graph(stages, name, given, taken),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_DOMAIN, 1)],
        ir_version=9,
    )
