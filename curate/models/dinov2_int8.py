"""`dinov2.chest_features` in 8-bit arithmetic, on ONNX Runtime. It is what the audit runs on a CPU.

The graph is written out here, since exporting the network and quantising it takes longer than a small audit.
"""

from itertools import count
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from curate.models.dinov2 import chest_layers
from curate.models.onnx_runtime import onnxruntime

_FUSED = "com.microsoft"
# Seven bits, since processors without VNNI add pairs of products in 16, which eight would overflow.
_LARGEST_WEIGHT = 63


class Int8Network:
    def __init__(self, network: Any, size: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        model = _Graph(network, size).model().SerializeToString()
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def features(self, square: np.ndarray) -> np.ndarray:
        """One image at a time: activations are scaled by their range, which a batch would share."""
        return self._session.run(None, {"pixels": square[None, None].astype(np.float32)})[0][0]


class _Graph:
    def __init__(self, network: Any, size: int) -> None:
        self._network, self._size = network, size
        self._weights = {name: tensor.float().numpy() for name, tensor in network.state_dict().items()}
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._names = map("v{}".format, count())

    def model(self) -> Any:
        side, layers = self._size // self._network.patch_embed.patch_size[0], chest_layers(self._network)
        grid, margin = 1 + np.arange(side * side).reshape(side, side), side // 4
        centre = grid[margin : side - margin, margin : side - margin].ravel()
        tokens, means = self._embedded(), []
        for layer in range(layers[-1] + 1):
            # Nothing reads the last block's other tokens, so it computes only the central ones.
            is_last = layer == layers[-1]
            tokens = self._block(f"blocks.{layer}", tokens, centre if is_last else None)
            if layer in layers:
                central = tokens if is_last else self._add("Gather", tokens, centre, axis=1)
                means.append(self._add("ReduceMean", self._norm("norm", central), axes=[1], keepdims=0))
        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Concat", means, ["features"], axis=1)],
            "dinov2",
            [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, 1, self._size, self._size])],
            [helper.make_tensor_value_info("features", TensorProto.FLOAT, None)],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def _embedded(self) -> str:
        """The three equal channels and their scaling are folded into one grey filter."""
        mean, deviation = (
            np.array(self._network.pretrained_cfg[key], np.float32)[:, None, None] for key in ("mean", "std")
        )
        filters = self._weights["patch_embed.proj.weight"] / deviation
        bias = self._weights["patch_embed.proj.bias"] - (filters * mean).sum(axis=(1, 2, 3))
        grey = filters.sum(axis=1, keepdims=True) / 255
        patches = self._add("Conv", "pixels", grey, bias, strides=filters.shape[2:])
        patches = self._add("Reshape", patches, np.array([1, len(bias), -1]))
        tokens = self._add(
            "Concat", self._weights["cls_token"], self._add("Transpose", patches, perm=[0, 2, 1]), axis=1
        )
        return self._add("Add", tokens, self._weights["pos_embed"])

    def _block(self, name: str, tokens: str, only: np.ndarray | None) -> str:
        asking = normed = self._norm(f"{name}.norm1", tokens)
        if only is not None:
            asking, tokens = (self._add("Gather", each, only, axis=1) for each in (normed, tokens))
        weights, biases = (
            np.split(self._weights[f"{name}.attn.qkv.{part}"], 3) for part in ("weight", "bias")
        )
        parts = map(self._product, (asking, normed, normed), weights, biases)
        heads = self._network.blocks[0].attn.num_heads
        attended = self._add("MultiHeadAttention", *parts, domain=_FUSED, num_heads=heads)
        tokens = self._add("Add", tokens, self._linear(f"{name}.attn.proj", attended, f"{name}.ls1"))
        hidden = self._linear(f"{name}.mlp.fc1", self._norm(f"{name}.norm2", tokens))
        hidden = self._add("Gelu", hidden, domain=_FUSED)
        return self._add("Add", tokens, self._linear(f"{name}.mlp.fc2", hidden, f"{name}.ls2"))

    def _linear(self, name: str, values: str, scaled_by: str | None = None) -> str:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        scale = self._weights[f"{scaled_by}.gamma"] if scaled_by else np.ones_like(bias)
        return self._product(values, weight * scale[:, None], bias * scale)

    def _product(self, values: str, weight: np.ndarray, bias: np.ndarray) -> str:
        steps = np.maximum(np.abs(weight).max(axis=1), 1e-20) / _LARGEST_WEIGHT
        whole = np.rint(weight.T / steps).astype(np.int8)
        return self._add("DynamicQuantizeMatMul", values, whole, steps, "", bias, domain=_FUSED)

    def _norm(self, name: str, values: str) -> str:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self._add("LayerNormalization", values, weight, bias, epsilon=self._network.norm.eps)

    def _add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = []
        for each in inputs:
            names.append(each if isinstance(each, str) else next(self._names))
            if not isinstance(each, str):
                self._constants.append(numpy_helper.from_array(each, names[-1]))
        self._nodes.append(helper.make_node(operator, names, [output := next(self._names)], **attributes))
        return output
