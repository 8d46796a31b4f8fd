"""An invented history, so that a newcomer has something to look at."""

from datetime import timedelta
from typing import Literal
from uuid import uuid4

from django.db.models import QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.errors import Conflict, LearningPaused
from memory.consolidation.runs import consolidate_session
from memory.conversations.drafts import NewMessage
from memory.conversations.sessions import is_paused, list_sessions, record_messages
from memory.forgetting import Forgotten
from memory.forgetting.requests import forgetting
from memory.forgetting.sources import forget_opening
from memory.models import Memory, Message, Role, Session
from memory.store.owners import collections_of

PREFIX = "recallery-sample-"
# By days ago. The user and the assistant take turns.
CHATS = {
    240: [
        "Help me plan meals for the week. I'm allergic to walnuts. I live in Porto.",
        "Here is a start:\n\n- **Monday:** grilled sardines with peppers\n"
        "- **Tuesday:** chickpea stew\n- **Wednesday:** baked cod",
        "Thanks! Always give me quantities in grams.",
        "Will do.",
    ],
    170: [
        "I work at Alder Maps as a cartographer. My manager Ruta wants the coastal atlas by autumn.",
        "That is a big job. Shall we break it into milestones?",
        "Yes please. My sister Ines lives in Faro, and she may help with the southern sheets.",
        "Then start with the north, and keep the south for when she has time.",
    ],
    95: [
        "I adopted a greyhound called Biscuit last Saturday. How far should he walk each day?",
        "Two walks of about half an hour suit most greyhounds. They sleep far more than people expect.",
    ],
    40: [
        "Big news: I moved to Graz. I now work at Birch Survey.",
        "Congratulations! How is the city treating you?",
        "Very well. I am learning German on Tuesday evenings.",
        "That will pay off quickly.",
    ],
    6: [
        "What could I cook for a guest? My friend Oriol is vegetarian.",
        "Try a pumpkin risotto: 300 g of rice and 500 g of pumpkin, with toasted seeds on top.",
    ],
}


def _loaded(actor: Actor, user: str, agent: str) -> QuerySet[Session]:
    return list_sessions(actor, user=user, agent=agent).filter(external_id__startswith=PREFIX, forgotten_count=0)


def state(actor: Actor, *, user: str, agent: str) -> Literal["loaded", "offered", ""]:
    """It is offered only to an empty memory, where it cannot replace anything true."""
    with actor.transaction():
        if _loaded(actor, user, agent).exists():
            return "loaded"
        return "" if Memory.objects.filter(collection__in=collections_of(actor, user, agent)).exists() else "offered"


def load(actor: Actor, *, user: str, agent: str) -> None:
    if state(actor, user=user, agent=agent) != "offered":
        raise Conflict("The sample is only for an empty memory, so that it cannot mix with yours.")
    if is_paused(actor, user):
        raise LearningPaused
    for days, texts in CHATS.items():
        session, began = PREFIX + uuid4().hex, timezone.now() - timedelta(days=days)
        messages = [
            NewMessage(Role.ASSISTANT if place % 2 else Role.USER, text, at=began + timedelta(minutes=place))
            for place, text in enumerate(texts)
        ]
        record_messages(actor, user=user, agent=agent, session=session, messages=messages)
        consolidate_session(actor, user=user, agent=agent, session=session, end=True, wait=True)


def unload(actor: Actor, *, user: str, agent: str) -> Forgotten:
    """Takes the invented messages and what rests on them alone. All that the user said or stored stays."""
    with forgetting(actor, user, agent) as (collections, forgotten):
        for session in _loaded(actor, user, agent):
            # The sample is dated before it was loaded. The user's own messages follow it.
            invented = Message.objects.filter(session=session, at__lt=session.created_at - timedelta(days=1))
            count = invented.filter(position__lt=max(map(len, CHATS.values()))).count()
            forget_opening(collections, session, count, forgotten, was_true=False)
    return forgotten
