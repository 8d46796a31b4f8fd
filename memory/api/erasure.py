"""What the routes that erase share."""

from rest_framework import serializers

from agents.api.fields import Input, Text
from memory.api.shapes import ReceiptOutput


class ReferenceInput(Input):
    reference = Text(
        required=False, allow_blank=True, help_text="Your own, such as a ticket's number. The receipt is found by it."
    )


class ErasedOutput(ReceiptOutput):
    receipt_id = serializers.UUIDField(allow_null=True, help_text="Of the receipt that the admin keeps.")
