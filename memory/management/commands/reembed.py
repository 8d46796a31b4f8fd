from typing import Any

from django.core.management.base import CommandError
from tqdm import tqdm

from agents import commands
from memory.vectors import count_waiting, discard_other_models, fill_missing


class Command(commands.Command):
    help = (
        "Give every memory a vector from the configured embedding model. "
        "Until a memory has one, it is found by keyword only. If interrupted, run it again."
    )

    def handle(self, *args: Any, **options: Any) -> str:
        with tqdm(total=discard_other_models(), unit=" memories", desc="Embedding") as progress:
            for done in fill_missing():
                progress.update(done)
        if waiting := count_waiting():
            raise CommandError(f"{waiting:,} memories still await a vector. Check the embedder and run this again.")
        return "Every memory has a vector from the configured model."
