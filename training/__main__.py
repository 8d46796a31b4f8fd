"""Rebuilds the reader's weights. If it is stopped, the same command goes on from where it was."""

import argparse
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random
from types import ModuleType
from typing import Any

import torch
from huggingface_hub import snapshot_download

from memory.reader.inputs import WEIGHTS, Vocabulary
from training import answering, judging, stages, tagging
from training.exporting import export_answerer, export_judge, export_tagger
from training.fitting import fit, in_batches, save
from training.networks import Answerer, Judge, Tagger
from training.vocabulary import write_vocabulary

BASE_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
SEED = 1


def train(network: torch.nn.Module, task: ModuleType, recipe: Sequence[stages.Stage], out: Path, work: Path) -> None:
    vocabulary = Vocabulary(out)
    for number, stage in enumerate(recipe, 1):
        finished = work / f"{type(network).__name__.lower()}-{number}.done"
        if finished.exists():
            network.load_state_dict(torch.load(finished))
            continue
        if not (drawn := finished.with_suffix(".batches")).exists():
            for pattern in stage.passes if stage.mines else ():
                task.mine(network, vocabulary, pattern)
            save(_batches(task, stage, vocabulary, Random(SEED + number)), drawn)
        batches = torch.load(drawn, weights_only=False)
        loss_of = partial(task.loss_of, network, vocabulary)
        fit(network, batches, loss_of, rate=stage.rate, checkpoint=finished.with_suffix(".running"))
        save(network.state_dict(), finished)


def _batches(task: ModuleType, stage: stages.Stage, vocabulary: Vocabulary, random: Random) -> list[list[Any]]:
    """Each pattern's passes are spread evenly over the stage."""
    placed = []
    for pattern, passes in stage.passes.items():
        for done in range(math.ceil(passes)):
            placed += [((done + random.random()) / passes, one) for one in task.examples(vocabulary, pattern, random)]
    count = math.ceil(max(stage.passes.values()))
    parts = [[one for place, one in placed if int(place * count) == part] for part in range(count)]
    return [batch for part in parts for batch in in_batches(part, task.BATCH_TOKENS, random)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["tagger", "judge"], help="To train them side by side, one on each core.")
    parser.add_argument("--work", type=Path, default=Path("checkpoints"), help="Empty it after changing the data.")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument(
        "--threads", type=int, default=1, help="It changes the order of sums, and so the weights a little."
    )
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    for folder in (options.work, options.out):
        folder.mkdir(parents=True, exist_ok=True)
    base = Path(snapshot_download(BASE_MODEL, allow_patterns=["tokenizer.json", "model.safetensors"]))
    if not (options.out / "vectors.npy").exists():
        write_vocabulary(base, options.out)
    if options.only != "judge":
        torch.manual_seed(SEED)
        train(tagger := Tagger(base), tagging, stages.TAGGER, options.out, options.work)
        export_tagger(tagger, options.out)
    if options.only != "tagger":
        torch.manual_seed(SEED)
        train(judge := Judge(base), judging, stages.JUDGE, options.out, options.work)
        export_judge(judge, options.out)
        torch.manual_seed(SEED)
        train(answerer := Answerer(judge), answering, stages.ANSWERER, options.out, options.work)
        export_answerer(answerer, options.out)


if __name__ == "__main__":
    main()
