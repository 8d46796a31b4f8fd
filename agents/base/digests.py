"""Hashes keyed with the secret key, so that the database alone cannot confirm a guess."""

from django.conf import settings
from django.utils.crypto import salted_hmac


def digests(purpose: str, text: str) -> list[str]:
    """Keyed hashes: the one to store, and then those that earlier secret keys would have stored."""
    keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    return [salted_hmac(purpose, text, key, algorithm="sha256").hexdigest()[:32] for key in keys]


def secret_key_marks() -> list[str]:
    """Hashes that identify the secret key and then its fallbacks, without giving them away."""
    return digests("secret key mark", "")
