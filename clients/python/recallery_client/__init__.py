"""A client of Recallery's API. The modules `langgraph` and `openai_agents` need those packages."""

from recallery_client.calls import RecalleryError
from recallery_client.client import AsyncRecallery, Recallery
from recallery_client.shapes import Agenda, Answer, Context, Hit, Memory, Profile, Reply

__all__ = [
    "Agenda",
    "Answer",
    "AsyncRecallery",
    "Context",
    "Hit",
    "Memory",
    "Profile",
    "Recallery",
    "RecalleryError",
    "Reply",
]
