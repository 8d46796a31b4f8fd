"""What the programs in this folder share. They run in the frameworks' own environment, against a server on loopback."""

import os

URL, KEY = os.environ["RECALLERY_URL"], os.environ["RECALLERY_API_KEY"]
AGENT, USER, PROVIDER = os.environ["AGENT"], os.environ["USER_ID"], os.environ["PROVIDER_URL"]
OPENAI = {"base_url": f"{URL}/openai/v1", "api_key": KEY, "default_headers": {"X-Recallery-User": USER}}

TELLS, ASKS, GOES_ON = "I am allergic to peanuts.", "What is the weather in Graz?", "And what am I allergic to?"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def weather(city: str) -> str:
    """The weather in a city."""
    return f"sunny in {city}"


def check(streamed, last):
    """The scripted model repeats a tool's result, and names the allergy only if its prompt has it."""
    assert streamed == "It is sunny in Graz.", streamed
    assert last == "You are allergic to peanuts.", last
