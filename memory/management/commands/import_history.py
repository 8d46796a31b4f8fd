from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tqdm import tqdm

from agents.commands import UserCommand, shell_actor
from memory.recall.warmup import fetch_local_models
from memory.transfer.files import read_json
from memory.transfer.history import import_history, read_history


class Command(UserCommand):
    help = "Store the conversations in a JSON file. Running it again stores nothing twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        super().add_arguments(parser)

    def handle(self, *args: Any, file: Path, tenant: str, user: str, agent: str, **options: Any) -> str:
        history = read_history(read_json(file))
        actor = shell_actor(tenant)
        fetch_local_models()
        total, stored = sum(map(len, history.values())), 0
        with tqdm(total=total, unit=" messages", desc="Importing") as progress:
            for read, new in import_history(actor, history, user=user, agent=agent):
                stored += new
                progress.update(read)
        known = f" {total - stored:,} were already known." if stored < total else ""
        self.stderr.write("Facts are learned from them by a running `up`, or now by `consolidate`.", style_func=str)
        return f"Stored {stored:,} messages from {len(history):,} sessions.{known}"
