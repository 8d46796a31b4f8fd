"""Writes the trained networks as ONNX files with 8-bit weights."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx.external_data_helper import set_external_data
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from training.networks import WIDTH, Answerer, Judge, Tagger

SHARED_FROM = 100_000  # bytes
EXAMPLE = {
    "vectors": torch.ones(2, 9, WIDTH),
    "states": torch.ones(2, 9, WIDTH),
    "roles": torch.zeros(2, 9, dtype=torch.long),
    "lines": torch.zeros(2, 9, dtype=torch.long),
}


class _Part(nn.Module):
    def __init__(self, network: nn.Module, method: Callable[..., Any]) -> None:
        super().__init__()
        self.network, self.method = network, method

    def forward(self, *inputs: Tensor) -> Any:
        return self.method(*inputs)


def export_tagger(tagger: Tagger, folder: Path) -> None:
    _export(tagger, ["vectors", "roles", "lines"], Tagger.OUTPUTS, folder / "tagger.onnx")


def export_judge(judge: Judge, folder: Path) -> None:
    _export(_Part(judge, judge.screen), ["vectors", "roles", "lines"], ["states", "related"], folder / "screen.onnx")
    _export(judge, ["states", "lines"], ["relations"], folder / "judge.onnx")


def export_answerer(answerer: Answerer, folder: Path) -> None:
    """Its file points into the judge's for the weights that they share."""
    _export(answerer, ["states", "lines"], ["answers"], path := folder / "answerer.onnx")
    model, shared = onnx.load(path), (folder / "judge.onnx").read_bytes()
    for weights in model.graph.initializer:
        if len(weights.raw_data) > SHARED_FROM and (offset := shared.find(weights.raw_data)) >= 0:
            set_external_data(weights, "judge.onnx", offset, len(weights.raw_data))
            weights.ClearField("raw_data")
    path.write_bytes(model.SerializeToString())


def _export(network: nn.Module, inputs: Sequence[str], outputs: Sequence[str], path: Path) -> None:
    torch.onnx.export(
        network.eval(),
        tuple(EXAMPLE[name] for name in inputs),
        path,
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in inputs},
        opset_version=20,
        dynamo=False,
    )
    # With the full range, sums overflow on processors that lack VNNI.
    quantize_dynamic(path, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
    onnx.save(_with_short_names(onnx.load(path)), path)


def _with_short_names(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter's names take a megabyte."""
    graph = model.graph
    names = {value.name: value.name for value in (*graph.input, *graph.output)} | {"": ""}
    for weights in graph.initializer:
        weights.name = names.setdefault(weights.name, f"v{len(names)}")
    for node in graph.node:
        node.name = ""
        for values in (node.input, node.output):
            values[:] = [names.setdefault(name, f"v{len(names)}") for name in values]
    graph.ClearField("value_info")
    return model
