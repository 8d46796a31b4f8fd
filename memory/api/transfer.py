import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from django.http import QueryDict, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.actor import Actor
from agents.api.base import AnyAccept, View
from agents.api.fields import Choice, OwnerInput, PageQuery, Text, UserInput
from agents.api.schema import page_of
from agents.errors import Invalid
from agents.models import Permission
from agents.scope import release_connection
from memory.models import UNFINISHED, ImportJob, RunStatus
from memory.transfer.export.download import BLOCK, FILES, download
from memory.transfer.jobs import access_import, cancel_import, list_imports, start_upload
from memory.transfer.times import DAY_FIRST, MONTH_FIRST

COUNTED = ("messages", "sessions", "memories", "known", "skipped")


class ImportOptions(OwnerInput):
    dates = Choice(
        [DAY_FIRST, MONTH_FIRST], required=False, help_text="How to read 03/04/2024, if the file does not tell."
    )
    time_zone = Text(required=False, help_text="Of times that name none. Default: UTC.")
    encoding = Text(required=False, help_text="Of a file that is not Unicode, such as windows-1250, if it is in doubt.")
    owner = Text(required=False, help_text="In a file of several people: the file's id for the one to import.")
    wait = serializers.BooleanField(default=False, help_text="Answer once it has succeeded or failed.")


class ImportsQuery(OwnerInput, PageQuery):
    pass


class ExportQuery(UserInput):
    format = Choice(list(FILES), default="json")


class ImportOutput(serializers.Serializer):
    id = serializers.UUIDField(source="uuid")
    user = serializers.CharField(source="collection.user.external_id")
    agent = serializers.CharField(source="collection.agent.name")
    space = serializers.CharField(source="collection.space.name", allow_null=True)
    status = Choice(RunStatus.values)
    format = serializers.CharField()
    total = serializers.IntegerField(allow_null=True, help_text="Records. Null until the file has been read through.")
    done = serializers.IntegerField()
    counts = serializers.SerializerMethodField()
    warnings = serializers.ListField(child=serializers.CharField())
    error = serializers.CharField()
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)

    def get_counts(self, job: ImportJob) -> dict[str, int]:
        return {name: job.counts.get(name, 0) for name in COUNTED}


class SkippedOutput(serializers.Serializer):
    where = serializers.CharField()
    reason = serializers.CharField()


class Imports(View):
    def space_fields(self) -> dict[str, Any]:
        """The body is a file, or a form."""
        is_form = self.request._request.content_type == "multipart/form-data"
        form = self.request._request.POST if is_form else QueryDict()
        return {"space": self.request.query_params.get("space", form.get("space"))}

    @extend_schema(operation_id="list_imports", parameters=[ImportsQuery], responses=page_of(ImportOutput))
    def get(self, request: Request) -> Response:
        """List a user's imports, newest first."""
        query = self.query(ImportsQuery)
        return self.page(list_imports(self.actor, user=query["user"], agent=query["agent"]), ImportOutput, query)

    @extend_schema(
        operation_id="start_import",
        parameters=[ImportOptions],
        request={
            "application/octet-stream": OpenApiTypes.BINARY,
            "multipart/form-data": inline_serializer("Upload", {"file": serializers.FileField()}),
        },
        responses={202: ImportOutput, 200: ImportOutput},
    )
    def post(self, request: Request) -> Response:
        """Import a file: the body itself, or a form's `file`. A form may carry the options too."""
        cast(Actor, request.auth).require(Permission.WRITE)  # before the upload is read
        release_connection()
        with _uploaded(request._request) as (source, fields):
            job = start_upload(
                self.actor, source, **self.fields(ImportOptions, [*request.query_params.lists(), *fields])
            )
        return Response(ImportOutput(job).data, 202 if job.status in UNFINISHED else 200)


@contextmanager
def _uploaded(request: Any) -> Iterator[tuple[IO[bytes], list[tuple[str, list[str]]]]]:
    with tempfile.TemporaryFile() as copy:
        if request.content_type != "multipart/form-data":
            shutil.copyfileobj(request, copy, BLOCK)
            yield copy, []
        elif list(request.FILES) != ["file"] or len(request.FILES.getlist("file")) > 1:
            raise Invalid("Send one file, in a form with a Content-Length.", field="file")
        else:
            yield request.FILES["file"].file, list(request.POST.lists())


class ImportDetail(View):
    @extend_schema(operation_id="get_import", responses=ImportOutput)
    def get(self, request: Request, id: str) -> Response:
        """An import's progress and counts. It has none of the file's words, so any key that reaches it may ask."""
        self.query()
        return Response(ImportOutput(access_import(self.actor, id)).data)

    @extend_schema(operation_id="cancel_import", responses={200: ImportOutput})
    def delete(self, request: Request, id: str) -> Response:
        """Stop an import and delete its file. What it has stored stays."""
        self.query()
        return Response(ImportOutput(cancel_import(self.actor, id)).data)


class Skipped(View):
    @extend_schema(operation_id="list_skipped", parameters=[PageQuery], responses=page_of(SkippedOutput))
    def get(self, request: Request, id: str) -> Response:
        """Every record that an import skipped, with the reason."""
        return self.page(access_import(self.actor, id).skipped.all(), SkippedOutput, self.query(PageQuery), by="pk")


class Export(View):
    content_negotiation_class = AnyAccept

    @extend_schema(
        operation_id="export",
        parameters=[ExportQuery],
        responses={
            (200, kind): OpenApiTypes.OBJECT if name == "json" else OpenApiTypes.STR
            for name, (kind, _) in FILES.items()
        },
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """Everything about a user, as a file. The JSON imports again without loss."""
        query = self.query(ExportQuery)
        return download(self.actor, query["user"], query["format"])
