"""Encrypts the secrets that have to be read again, with the installation's secret key."""

import base64

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from agents.base.digests import digests
from agents.errors import ProviderError


def _cipher() -> MultiFernet:
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key.encode())) for key in digests("sealing", "")])


def seal(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode() if secret else ""


def can_unseal(sealed: str) -> bool:
    try:
        return bool(unseal(sealed))
    except ProviderError:
        return False


def unseal(sealed: str) -> str:
    try:
        return _cipher().decrypt(sealed).decode() if sealed else ""
    except InvalidToken:
        message = (
            "A stored secret was made with another SECRET_KEY. List that in SECRET_KEY_FALLBACKS, or enter it again."
        )
        raise ProviderError(message, transient=False) from None
