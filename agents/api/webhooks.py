from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import View
from agents.api.fields import Choice, Input, PageQuery, Text
from agents.api.schema import page_of
from agents.models import DeliveryStatus, WebhookEvent
from agents.webhooks import endpoints


class WebhookInput(Input):
    url = Text()
    events = serializers.ListField(
        child=Choice(WebhookEvent.values), required=False, allow_empty=False, max_length=20, help_text="Default: all."
    )
    enabled = serializers.BooleanField(required=False)


class WebhookOutput(serializers.Serializer):
    id = serializers.UUIDField(source="uuid")
    url = serializers.CharField()
    events = serializers.ListField(child=serializers.CharField())
    enabled = serializers.BooleanField()
    created_at = serializers.DateTimeField()
    secret = serializers.CharField(required=False, help_text="Only when it is created.")


class DeliveryOutput(serializers.Serializer):
    id = serializers.UUIDField(source="uuid")
    event = serializers.CharField()
    data = serializers.DictField()  # type: ignore[assignment]
    status = Choice(DeliveryStatus.values)
    attempts = serializers.IntegerField()
    answer = serializers.IntegerField(allow_null=True, help_text="The last HTTP status.")
    error = serializers.CharField()
    due_at = serializers.DateTimeField()
    created_at = serializers.DateTimeField()


class Webhooks(View):
    @extend_schema(operation_id="list_webhooks", parameters=[PageQuery], responses=page_of(WebhookOutput))
    def get(self, request: Request) -> Response:
        """List webhooks. All of these need the `admin` scope."""
        return self.page(endpoints.list_webhooks(self.actor), WebhookOutput, self.query(PageQuery))

    @extend_schema(operation_id="create_webhook", request=WebhookInput, responses={201: WebhookOutput})
    def post(self, request: Request) -> Response:
        """Add a webhook. Its secret is shown this once."""
        webhook, secret = endpoints.create_webhook(self.actor, **self.body(WebhookInput))
        return Response({**WebhookOutput(webhook).data, "secret": secret}, 201)


class WebhookDetail(View):
    @extend_schema(operation_id="get_webhook", responses=WebhookOutput)
    def get(self, request: Request, id: str) -> Response:
        """Read a webhook."""
        self.query()
        return Response(WebhookOutput(endpoints.access_webhook(self.actor, id)).data)

    @extend_schema(operation_id="change_webhook", request=WebhookInput, responses=WebhookOutput)
    def patch(self, request: Request, id: str) -> Response:
        """Change or disable a webhook."""
        return Response(
            WebhookOutput(endpoints.change_webhook(self.actor, id, **self.body(WebhookInput, partial=True))).data
        )

    @extend_schema(operation_id="delete_webhook", responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Delete a webhook and its log."""
        self.query()
        endpoints.delete_webhook(self.actor, id)
        return Response(status=204)


class Deliveries(View):
    @extend_schema(operation_id="list_deliveries", parameters=[PageQuery], responses=page_of(DeliveryOutput))
    def get(self, request: Request, id: str) -> Response:
        """A webhook's log for 30 days, newest first."""
        return self.page(
            endpoints.access_webhook(self.actor, id).deliveries.all(), DeliveryOutput, self.query(PageQuery)
        )


class RetryDelivery(View):
    @extend_schema(operation_id="retry_delivery", request=None, responses=DeliveryOutput)
    def post(self, request: Request, id: str, delivery: str) -> Response:
        """Send a delivery again."""
        self.body(Input)
        return Response(DeliveryOutput(endpoints.retry_delivery(self.actor, id, delivery)).data)
