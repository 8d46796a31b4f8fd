"""The tagger, the judge and the answerer, on a DeBERTa-v3 encoder that is written for short texts on a CPU.

Unlike the general implementation, it scores only the distances that occur in its input, which halves the work.
"""

from copy import deepcopy
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from memory.reader.labels import CATEGORIES, RELATIONS, SORTS, USES

WIDTH, HEADS, LAYERS = 384, 6, 12
FARTHEST = 128  # longer distances count as this one
SCREENING_LAYERS = 4
POINTER_WIDTH = 64
FROZEN_IN_TAGGER = 3  # its lowest layers, which saves a sixth of the time
ADAPTER_RANK = 20
HIDDEN = -10_000.0
# Our names for the parts of one of the base model's layers.
BASE_NAMES = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "mix": "attention.output.dense",
    "mixed": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "narrowed": "output.LayerNorm",
}


def _norm() -> nn.LayerNorm:
    return nn.LayerNorm(WIDTH, eps=1e-7)


def _by_head(states: Tensor) -> Tensor:
    return states.reshape(*states.shape[:-1], HEADS, WIDTH // HEADS).transpose(-2, -3)


def _by_token(by_distance: Tensor) -> Tensor:
    """From a row's scores for each distance, -n to n-1, to its scores for each of the n tokens."""
    length = by_distance.shape[2]
    shifted = by_distance.flatten(2)[:, :, length:]
    return shifted.reshape(-1, HEADS, length, 2 * length - 1)[:, :, :, :length]


def _project(projection: nn.Linear, states: Tensor, distances: Tensor) -> tuple[Tensor, Tensor]:
    """In one product, so that the exported file has the weights once."""
    both = projection(torch.cat([distances, states.flatten(0, 1)])[None])[0]
    count = distances.shape[0]
    return _by_head(both[count:].reshape(states.shape)), _by_head(both[:count])


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.mix = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.mixed, self.narrowed = _norm(), _norm()

    def forward(self, states: Tensor, ahead: Tensor, behind: Tensor, hidden: Tensor) -> Tensor:
        query, query_ahead = _project(self.query, states, ahead)
        key, key_behind = _project(self.key, states, behind)
        scores = query @ key.transpose(-1, -2) + _by_token(query @ key_behind.transpose(-1, -2))
        scores = scores + _by_token(key @ query_ahead.transpose(-1, -2)).transpose(-1, -2)
        attention = (scores * (3 * WIDTH / HEADS) ** -0.5 + hidden).softmax(-1)
        states = self.mixed(states + self.mix((attention @ _by_head(self.value(states))).transpose(1, 2).flatten(2)))
        return self.narrowed(states + self.narrow(functional.gelu(self.widen(states))))


class Encoder(nn.Module):
    def __init__(self, base: dict[str, Tensor]) -> None:
        super().__init__()
        self.entry, self.roles = _norm(), nn.Embedding(3, WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        nn.init.zeros_(self.roles.weight)
        _load(self.entry, base, "deberta.embeddings.LayerNorm")
        for number, layer in enumerate(self.layers):
            for ours, theirs in BASE_NAMES.items():
                _load(getattr(layer, ours), base, f"deberta.encoder.layer.{number}.{theirs}")
        distances = _load(_norm(), base, "deberta.encoder.LayerNorm")(base["deberta.encoder.rel_embeddings.weight"])
        middle = len(distances) // 2
        self.register_buffer("distances", distances[middle - FARTHEST : middle + FARTHEST + 1].detach().clone())

    def forward(self, states: Tensor, lines: Tensor, first: int = 0, last: int = LAYERS) -> Tensor:
        """A token sees those whose line is no later than its own. Padding has the latest line of all."""
        hidden = torch.where(lines[:, None, None, :] > lines[:, None, :, None], HIDDEN, 0.0)
        steps = torch.arange(-states.shape[1], states.shape[1]).clamp(-FARTHEST, FARTHEST)
        ahead, behind = self.distances[FARTHEST + steps], self.distances[FARTHEST - steps]
        for layer in self.layers[first:last]:
            states = layer(states, ahead, behind, hidden)
        return states


def _load(module: nn.Module, base: dict[str, Tensor], name: str) -> nn.Module:
    module.load_state_dict({part: base[f"{name}.{part}"] for part in ("weight", "bias")})
    return module


class Tagger(nn.Module):
    """Answers for every token. A statement's answer is the mean of its tokens'."""

    OUTPUTS = ("uses", "sorts", "categories", "importance", "answers", "names_subject", "lead_starts", "lead_ends")

    def __init__(self, base: Path) -> None:
        super().__init__()
        self.encoder = Encoder(load_file(base / "model.safetensors"))
        for part in (self.encoder.entry, self.encoder.layers[:FROZEN_IN_TAGGER]):
            part.requires_grad_(False)
        self.sizes = [len(USES), len(SORTS), len(CATEGORIES), 1, 1, 1, *[POINTER_WIDTH] * 4]
        self.head = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, sum(self.sizes)))

    def forward(self, vectors: Tensor, roles: Tensor, lines: Tensor) -> tuple[Tensor, ...]:
        states = self.encoder(self.encoder.entry(vectors), lines, last=FROZEN_IN_TAGGER)
        states = self.encoder(states + self.encoder.roles(roles), lines, first=FROZEN_IN_TAGGER)
        *answers, seeks_start, is_start, seeks_end, is_end = self.head(states).split(self.sizes, -1)
        pointers = ((seeks_start, is_start), (seeks_end, is_end))
        return *answers, *(seeks @ found.transpose(1, 2) * POINTER_WIDTH**-0.5 for seeks, found in pointers)


class Judge(nn.Module):
    """Its first layers alone tell whether two statements are related at all, so that most pairs can stop there."""

    def __init__(self, base: Path) -> None:
        super().__init__()
        weights = load_file(base / "model.safetensors")
        self.encoder = Encoder(weights)
        self.screening = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, 1))
        pooler, classifier = _load(nn.Linear(WIDTH, WIDTH), weights, "pooler.dense"), nn.Linear(WIDTH, len(RELATIONS))
        # The base model's own classes are a start: neutral, entailment, neutral again and contradiction.
        classifier.load_state_dict(
            {part: weights[f"classifier.{part}"][[2, 1, 2, 0]] / 2 for part in ("weight", "bias")}
        )
        self.head = nn.Sequential(pooler, nn.GELU(), classifier)

    def screen(self, vectors: Tensor, roles: Tensor, lines: Tensor) -> tuple[Tensor, Tensor]:
        states = self.encoder(self.encoder.entry(vectors) + self.encoder.roles(roles), lines, last=SCREENING_LAYERS)
        shares = (lines < 0).float()[:, :, None]
        return states, self.screening((states * shares).sum(1) / shares.sum(1))[:, 0]

    def forward(self, states: Tensor, lines: Tensor) -> Tensor:
        return self.head(self.encoder(states, lines, first=SCREENING_LAYERS)[:, 0])


class Adapted(nn.Module):
    """A frozen linear layer, and a small trained detour around it (a low-rank adapter)."""

    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Linear(frozen.in_features, ADAPTER_RANK, bias=False)
        self.up = nn.Linear(ADAPTER_RANK, frozen.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, states: Tensor) -> Tensor:
        return self.frozen(states) + self.up(self.down(states))


class Answerer(nn.Module):
    """Tells whether a statement answers a question. It is the finished judge with adapters, and shares its weights."""

    def __init__(self, judge: Judge) -> None:
        super().__init__()
        judge = deepcopy(judge).requires_grad_(False)
        self.encoder, self.screen, self.pooler = judge.encoder, judge.screen, judge.head[:2]
        for layer in self.encoder.layers[SCREENING_LAYERS:]:
            for name, part in list(layer.named_children()):
                if isinstance(part, nn.Linear):
                    setattr(layer, name, Adapted(part))
        self.head = nn.Linear(2 * WIDTH, 1)

    def forward(self, states: Tensor, lines: Tensor) -> Tensor:
        states, shares = self.encoder(states, lines, first=SCREENING_LAYERS), (lines < 0).float()[:, :, None]
        return self.head(torch.cat([self.pooler(states[:, 0]), (states * shares).sum(1) / shares.sum(1)], -1))[:, 0]
