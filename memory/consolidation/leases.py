"""What lets a worker write for a run: its lease, the user's lock, and an input that has not been forgotten."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db.models import QuerySet

from agents.base.compiled import compiled
from agents.errors import ProviderError
from memory.consolidation.candidates import Transcript
from memory.models import (
    Collection,
    ConsolidationRun,
    Memory,
    Message,
)
from memory.store.owners import locked_collection
from memory.text.secrets import mask_secrets


class LostLease(Exception):
    """The run was taken over, or erased with its user."""


class InputForgotten(ProviderError):
    def __init__(self) -> None:
        super().__init__("Something that the run had read was forgotten while it ran.")


def held(run: ConsolidationRun) -> QuerySet[ConsolidationRun]:
    return ConsolidationRun.objects.filter(pk=run.pk, lease=run.lease)


def lock_if_held(run: ConsolidationRun) -> ConsolidationRun | None:
    """The run as it is stored now."""
    return next(iter(_locked_run(run.pk, run.lease)), None)


@compiled
def _locked_run(run: int, lease: UUID | None) -> QuerySet[ConsolidationRun]:
    runs = ConsolidationRun.objects.select_for_update(no_key=True).defer("raw_output", "shown")
    return runs.filter(pk=run, lease=lease)


@compiled
def _contents(messages: list[int]) -> QuerySet[Message, tuple[int, str]]:
    return Message.objects.filter(pk__in=messages).values_list("pk", "content")


def _is_unforgotten(transcript: Transcript) -> bool:
    read = {message.pk: message.content for message in (*transcript.earlier, *transcript.messages)}
    has_lost_a_memory = transcript.shown and Memory.objects.filter(pk__in=transcript.shown).count() < len(
        transcript.shown
    )
    return dict(_contents(list(read))) == read and not has_lost_a_memory


@contextmanager
def locked(run: ConsolidationRun, transcript: Transcript, *, fixed_plans: bool = False) -> Iterator[Collection]:
    with locked_collection(run.tenant_id, run.collection_id, fixed_plans=fixed_plans) as collection:
        if collection is None or not lock_if_held(run):
            raise LostLease
        if not _is_unforgotten(transcript):
            raise InputForgotten
        yield collection


def record_use(run: ConsolidationRun, transcript: Transcript) -> None:
    """Also after a failure, which is when the raw output is wanted most."""
    if not transcript.raw_output:
        return
    with locked_collection(run.tenant_id, run.collection_id) as collection:
        if collection and (stored := held(run).first()):
            stored.prompt_tokens += transcript.prompt_tokens
            stored.completion_tokens += transcript.completion_tokens
            if _is_unforgotten(transcript):
                stored.raw_output += [mask_secrets(output) for output in transcript.raw_output]
                stored.shown = sorted({*stored.shown, *transcript.shown})
            stored.save()
