from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError
from tqdm import tqdm

from agents.management.base import RecalleryCommand
from memory.store import reembedding
from memory.store.vectors import count_waiting, fill_missing


class Command(RecalleryCommand):
    help = (
        "Build vectors with the configured embedding model beside the old ones, then switch to them. "
        "Recallery may keep running. If interrupted, run it again."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--drop-old", action="store_true", help="afterwards, free the earlier model's vectors")

    def handle(self, *args: Any, drop_old: bool, **options: Any) -> str:
        model = reembedding.configured_model()
        with tqdm(total=reembedding.begin(model), unit=" memories", desc="Embedding") as progress:
            for done in reembedding.build(model):
                progress.update(done)
        switched = reembedding.switch(model)
        sum(fill_missing())  # what was edited or stored in the last moments
        if drop_old:
            reembedding.drop_old(model)
        if waiting := count_waiting():
            raise CommandError(f"{waiting:,} memories still await a vector. Check the embedder and run this again.")
        advice = " Restart Recallery with this model, then run `reembed --drop-old`." * (switched > 0 and not drop_old)
        return f"Every memory has a vector from the configured model.{advice}"
