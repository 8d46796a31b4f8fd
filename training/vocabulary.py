"""Cuts the base model's 128,000 tokens down to the commonest, with their vectors in 8 bits."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

SIZE = 30_000
SPECIAL, BYTES = 4, 256  # the first tokens; the bytes are never produced
LINE_BREAK_AS = "▁¶"


def write_vocabulary(base: Path, folder: Path) -> None:
    description = json.loads((base / "tokenizer.json").read_text(encoding="utf-8"))
    tokens = description["model"]["vocab"]
    letters = [number for number, (text, _) in enumerate(tokens) if len(text) == 1 and ord(text) < 0x250]
    by_frequency = range(SPECIAL + BYTES, len(tokens))
    kept = sorted(list(dict.fromkeys([*range(SPECIAL), *letters, *by_frequency]))[:SIZE])

    # No text can spell a token that has a space in it, so typing "[SEP]" is only text.
    description["model"]["vocab"] = [[f"special {n}", 0.0] if n < SPECIAL else tokens[n] for n in kept]
    description["added_tokens"], description["post_processor"] = [], None
    tokenizer = Tokenizer.from_str(json.dumps(description))
    # The base model reads a line break as a space, but it is the best sign of pasted text.
    tokenizer.add_special_tokens(["\n"])
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

    vectors = load_file(base / "model.safetensors")["deberta.embeddings.word_embeddings.weight"]
    vectors = vectors[[*kept, [text for text, _ in tokens].index(LINE_BREAK_AS)]]
    # Each vector is normalised before use, so its scale need not be kept.
    scaled = vectors * 127 / np.abs(vectors).max(axis=1, keepdims=True)
    np.save(folder / "vectors.npy", scaled.round().astype(np.int8))
