"""The training loop, which saves its place and goes on from there."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Protocol, TypeVar

import torch
from torch import Tensor, nn

from memory.reader.inputs import Vocabulary
from memory.reader.windows import Tokens

SLOWER_BY_LAYER = 0.93  # a layer's learning rate, over that of the layer above
HEAD_SPEED = 5
WARM_UP = 0.04  # of the steps
SAVE_SECONDS = 60


class HasWindow(Protocol):
    window: Tokens


Example = TypeVar("Example", bound=HasWindow)


def in_batches(examples: Sequence[Example], tokens: int, random: Random) -> list[list[Example]]:
    """Of about equal lengths, since padding costs as much as text."""
    batches: list[list[Example]] = []
    for example in sorted(examples, key=lambda example: (len(example.window.ids), random.random())):
        if not batches or (len(batches[-1]) + 1) * len(example.window.ids) > tokens:
            batches.append([])
        batches[-1].append(example)
    random.shuffle(batches)
    return batches


def tensors_of(vocabulary: Vocabulary, batch: Sequence[HasWindow]) -> dict[str, Tensor]:
    arrays = vocabulary.inputs([example.window for example in batch])
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def save(state: object, path: Path) -> None:
    """Whole or not at all, wherever it is stopped."""
    torch.save(state, partial := path.with_suffix(".partial"))
    partial.replace(path)


def fit(
    network: nn.Module,
    batches: Sequence[list[Example]],
    loss_of: Callable[[list[Example]], Tensor],
    *,
    rate: float,
    checkpoint: Path,
) -> None:
    optimiser = torch.optim.AdamW(_parameter_groups(network), weight_decay=0.01, betas=(0.9, 0.98), fused=True)
    done, losses, saved_at = 0, [], time.monotonic()
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]
    for step in range(done + 1, len(batches) + 1):
        progress = step / (len(batches) + 1)
        for group in optimiser.param_groups:
            group["lr"] = rate * group["speed"] * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
        loss = loss_of(batches[step - 1])
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step == len(batches) or time.monotonic() - saved_at > SAVE_SECONDS:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "done": step}
            save(state, checkpoint)
            print(f"{checkpoint.stem}: step {step} of {len(batches)}, loss {sum(losses) / len(losses):.3f}", flush=True)
            losses, saved_at = [], time.monotonic()


def _parameter_groups(network: nn.Module) -> list[dict[str, object]]:
    layers = network.encoder.layers
    in_layers = {id(parameter) for parameter in layers.parameters()}
    return [
        {"params": [one for one in network.parameters() if id(one) not in in_layers], "speed": HEAD_SPEED},
        *({"params": layer.parameters(), "speed": SLOWER_BY_LAYER**depth} for depth, layer in enumerate(layers[::-1])),
    ]
