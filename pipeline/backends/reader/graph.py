"""The encoder as an int8 ONNX graph for one window of words, built from the weights so that no worker needs torch."""

import json
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from pipeline.backends.reader.card import Card
from pipeline.backends.reader.weights import Array, Weights, base_file

# x86 without VNNI adds two products of a byte and a weight in 16 bits. With 7-bit weights that sum cannot saturate.
_WEIGHT_LIMIT = 64
_DOMAIN = "com.microsoft"


class _Graph:
    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []
        self._weights = weights
        self._config = config

    def add(self, operator: str, *inputs: str | np.ndarray, domain: str = "", **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def layer(self, hidden: str, name: str) -> str:
        heads = self._config["num_attention_heads"]
        projections = [self._dense(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self.add("MultiHeadAttention", *projections, domain=_DOMAIN, num_heads=heads)
        hidden = self._add_back(hidden, attended, f"{name}.attention.output")
        widened = self.add("Gelu", self._dense(hidden, f"{name}.intermediate.dense"), domain=_DOMAIN)
        return self._add_back(hidden, widened, f"{name}.output")

    def norm(self, hidden: str, name: str) -> str:
        return self.add("LayerNormalization", hidden, *self.pair(name), epsilon=self._config["layer_norm_eps"])

    def pair(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _add_back(self, hidden: str, update: str, name: str) -> str:
        return self.norm(self.add("Add", hidden, self._dense(update, f"{name}.dense")), f"{name}.LayerNorm")

    def _dense(self, hidden: str, name: str) -> str:
        weight, bias = self.pair(name)
        scale = np.abs(weight).max(axis=1) / _WEIGHT_LIMIT
        rounded = np.rint(weight.T / scale).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", hidden, rounded, scale, "", bias, domain=_DOMAIN)

    def _constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name


def build_graph(card: Card, weights: Weights) -> ModelProto:
    config = json.loads(base_file(card.base, "config.json").read_bytes())
    graph = _Graph(weights, config)
    hidden = graph.norm("vectors", "embeddings.LayerNorm")
    for layer in range(card.layers):
        hidden = graph.layer(hidden, f"encoder.layer.{layer}")
    weight, bias = graph.pair("head")
    scores = graph.add("Add", graph.add("MatMul", hidden, weight.T), bias)
    given = helper.make_tensor_value_info("vectors", TensorProto.FLOAT, [1, "words", config["hidden_size"]])
    taken = helper.make_tensor_value_info(scores, TensorProto.FLOAT, [1, "words", len(bias)])
    return helper.make_model(
        helper.make_graph(graph.nodes, card.name, [given], [taken], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_DOMAIN, 1)],
        ir_version=9,
    )
