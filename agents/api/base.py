"""What every REST view shares: reading its input, and paging its lists."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, cast

from django.core import signing
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from agents.access.actor import Actor
from agents.api.fields import Input
from agents.base.validation import check_limit
from agents.errors import Invalid

SPACE_HEADER = "X-Recallery-Space"


class AnyAccept(DefaultContentNegotiation):
    """For a route that answers with events or a file. Its errors are JSON, whatever the client accepts."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class View(APIView):
    request: Request

    reads_beside_a_space = False  # naming a space still leaves the user's own memory in view, as a prompt needs

    @cached_property
    def actor(self) -> Actor:
        """The key's holder, within the space that the request names."""
        given, header = self.space_fields(), self.header(SPACE_HEADER)
        space, spaces = header if given.get("space") is None else given["space"], given.get("spaces")
        if header not in (None, space):
            raise Invalid(f"It differs from {SPACE_HEADER}.", field="space")
        if not (isinstance(space, str | None) and isinstance(spaces, list | None)) or not all(
            isinstance(name, str | None) for name in spaces or ()
        ):
            raise Invalid("`space` is a name, and `spaces` a list of names.")
        if spaces is not None:
            spaces = [name or None for name in spaces]
        elif space is not None and not self.reads_beside_a_space:
            spaces = [space]
        return cast(Actor, self.request.auth).within(space).reading(spaces)

    def space_fields(self) -> Mapping[str, Any]:
        if query := self.request.query_params:
            return {"space": query.get("space"), "spaces": query.getlist("spaces") or None}
        return self.request.data if isinstance(self.request.data, Mapping) else {}

    def header(self, *names: str) -> str | None:
        """Django reads headers as Latin-1, and most clients send UTF-8."""
        found = next(filter(None, map(self.request.headers.get, names)), "")
        with suppress(UnicodeError):
            found = found.encode("latin-1").decode()
        return found or None

    def body(self, shape: type[serializers.BaseSerializer], *, partial: bool = False) -> dict[str, Any]:
        if self.request.query_params:
            raise Invalid("This request takes its fields in a JSON body, not in the URL.")
        return self.read(shape, self.request.data, partial)

    def query(self, shape: type[Input] = Input) -> dict[str, Any]:
        if self.request.data:
            raise Invalid("This request takes its fields in the URL, not in a body.")
        return self.fields(shape, self.request.query_params.lists())

    def fields(self, shape: type[Input], given: Iterable[tuple[str, list[str]]]) -> dict[str, Any]:
        """From a URL or a form."""
        repeatable = [name for name, field in shape().fields.items() if isinstance(field, serializers.ListField)]
        data: dict[str, Any] = {}
        for name, values in given:
            if name not in repeatable and (len(values) > 1 or name in data):
                raise Invalid("May be given only once.", field=name)
            data[name] = values if name in repeatable else values[0]
        return self.read(shape, data)

    def read(self, shape: type[serializers.BaseSerializer], data: Any, partial: bool = False) -> dict[str, Any]:
        serializer = shape(data=data, partial=partial, context={"actor": self.actor})
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def page(
        self,
        rows: QuerySet,
        shape: type[serializers.BaseSerializer],
        query: dict[str, Any],
        *,
        by: str = "-pk",
        complete: Callable[[list[Any]], Any] = list,
        seen: Callable[..., None] | None = None,
    ) -> Response:
        """Pages by a unique integer column, so that writes between two pages neither repeat nor hide rows."""
        limit, column = check_limit(query["limit"]), by.lstrip("-")
        signer = signing.Signer(salt="cursor", sep=".")
        if "cursor" in query:
            try:
                last = signer.unsign_object(query["cursor"])
            except (signing.BadSignature, UnicodeError) as error:
                raise Invalid("Use the previous page's `next` unchanged.", field="cursor") from error
            rows = rows.filter(**{f"{column}__{'gt' if by == column else 'lt'}": last})
        with self.actor.transaction():
            found = list(rows.order_by(by)[: limit + 1])
            results = shape(complete(found[:limit]), many=True).data
        if seen:
            seen(rows.model, self.actor.tenant_id, found[:limit])
        following = None
        if len(found) > limit:
            cursor = signer.sign_object(getattr(found[limit - 1], column))
            following = replace_query_param(self.request.build_absolute_uri(), "cursor", cursor)
        return Response({"results": results, "next": following})


def without_paging(query: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in query.items() if name not in ("limit", "cursor")}
