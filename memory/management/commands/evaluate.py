from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.db.models import Max
from tqdm import tqdm

from agents.access.actor import Actor
from agents.access.directory import access_user
from agents.base.validation import check_limit
from agents.errors import ProviderError
from agents.management.base import UserCommand, printable, shell_actor
from memory.api.shapes import show_hit
from memory.conversations.sessions import sessions_of
from memory.demo.evaluation import Figures, Question, by_kind, first_cited, judge, read_questions, unknown_evidence
from memory.forgetting import discard_user
from memory.models import Message
from memory.recall import recall
from memory.transfer.files import read_json
from memory.transfer.history import import_history, read_history, read_time

RESULTS = 50


class Command(UserCommand):
    help = (
        "Score recall on the questions in FILE. With --user they are asked of that user's memories; "
        "without, the file's messages are stored for a scratch user, who is erased afterwards."
    )
    user_required = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        super().add_arguments(parser)
        parser.add_argument("-k", "--k", "--limit", dest="k", type=int, default=10, help="messages that count (10)")
        parser.add_argument("--now", help="ISO 8601; default: the time of the user's last message")

    def handle(self, *args: Any, file: Path, tenant: str, agent: str, k: int, **options: Any) -> None:
        check_limit(k)
        document = read_json(file)
        questions = read_questions(document)
        actor = shell_actor(tenant)
        now = read_time(options["now"], "--now")
        judged: list[tuple[Question, Figures]] = []
        with _subject(actor, options["user"], agent, document) as user:
            with actor.transaction():
                now = (
                    now
                    or Message.objects.filter(session__in=sessions_of(actor, user, agent)).aggregate(at=Max("at"))["at"]
                )
            if unknown := unknown_evidence(actor, user, agent, questions):
                self.stderr.write(
                    f"No message or memory has these ids, which count as missed: {printable(', '.join(unknown[:10]))}"
                )
            for question in tqdm(questions, unit=" questions", desc="Asking", leave=False):
                recalled = recall(
                    actor,
                    user=user,
                    agent=agent,
                    query=question.query,
                    limit=max(k, RESULTS),
                    now=now,
                    touch=False,
                )
                if recalled.degraded:
                    raise ProviderError(f"The figures would mislead. {recalled.degraded[0]}")
                judged.append((question, judge(question, first_cited(map(show_hit, recalled.hits), k), k)))
        self.stdout.write(f"{'kind':<28}{'questions':>10}{f'precision@{k}':>15}{f'recall@{k}':>12}{'MRR':>8}")
        for kind, count, (precision, share, rank) in by_kind(judged):
            self.stdout.write(f"{printable(kind):<28}{count:>10}{precision:>15.3f}{share:>12.3f}{rank:>8.3f}")


@contextmanager
def _subject(actor: Actor, user: str | None, agent: str, document: Any) -> Iterator[str]:
    if user is not None:
        yield access_user(actor, user).external_id
        return
    history, scratch = read_history(document), f"evaluate-{uuid4().hex}"
    try:
        list(
            tqdm(
                import_history(actor, history, user=scratch, agent=agent, wait=True),
                unit=" batches",
                desc="Storing",
                leave=False,
            )
        )
        yield scratch
    finally:
        discard_user(actor, scratch)
