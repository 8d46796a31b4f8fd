"""What the OpenAPI schema needs to know beyond the serializers."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers


class ErrorDetail(serializers.Serializer):
    code = serializers.CharField()
    message = serializers.CharField()
    retry = serializers.DictField(
        child=serializers.CharField(), required=False, help_text="Add these to the request to repeat it safely."
    )


# `fields` is also the name of a serializer's own attribute, so it cannot be declared in the class.
ErrorDetail._declared_fields["fields"] = serializers.DictField(
    child=serializers.ListField(child=serializers.CharField())
)


class Error(serializers.Serializer):
    error = ErrorDetail()


class Schema(AutoSchema):
    def _get_response_bodies(self, direction: Any = "response") -> Any:
        bodies = super()._get_response_bodies(direction)
        error = self._get_response_for_code(Error, "400", direction=direction)
        return {**bodies, "default": {**error, "description": "An error."}}

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False  # pages are declared with page_of()


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "agents.api.authentication.BearerKey"
    name = "apiKey"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def page_of(shape: type[serializers.Serializer]) -> serializers.Serializer:
    fields = {"results": shape(many=True), "next": serializers.URLField(allow_null=True)}
    return inline_serializer(shape.__name__.removesuffix("Output") + "Page", fields)
