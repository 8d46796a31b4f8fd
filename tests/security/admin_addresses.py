"""The admin's routes come from its models, and so do the addresses that try them."""

import re

from django.apps import apps

from agents.scope import all_tenants

OF_NO_MODEL = {
    "admin/(?P<url>.*)$": "/admin/memory",
    "admin/r/<path:content_type_id>/<path:object_id>/": "/admin/r/1/1/",
}


def address_for(pattern):
    """With a real row's id, where it takes one."""
    if "<app_label>" in pattern:
        return "/admin/memory/"
    if pattern in OF_NO_MODEL or "<" not in pattern:
        return OF_NO_MODEL.get(pattern, f"/{pattern}")
    with all_tenants("superuser admin"):
        row = apps.get_model(*pattern.split("/")[1:3]).objects.earliest("pk")
    return "/" + re.sub("<.+?>", str(row.pk), pattern)
