"""An agent and all its settings."""

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import BaseValidator, MaxValueValidator, MinValueValidator
from django.db import models

from agents.base.outbound import check_url
from agents.base.sealing import seal
from agents.base.validation import check_json
from agents.base.weights import Ranking, validate_weights
from agents.errors import Invalid
from agents.models.tenants import TenantOwned

CRITICAL = 0.8  # the importance from which a memory counts as critical

DEFAULT_AGENT = "default"
OWN_PARAMETERS = {"model", "messages", "stream", "stream_options", "tools", "tool_choice", "response_format", "n"}


class Consolidation(models.TextChoices):
    SESSION = "session"
    EXCHANGE = "exchange"
    OFF = "off"


class Extraction(models.TextChoices):
    AUTO = "auto"
    RULES = "rules"
    MODEL = "model"


BUFFERS = ["buffer", "window", "summary", "composite"]
TIERS = ["cache", "buffer", "window", "summary"]


class TierReads(models.TextChoices):
    FIRST_HIT = "first_hit"
    MERGED = "merged"


def default_tiers() -> list[str]:
    return ["cache", "buffer"]


def between(least: float, most: float) -> list[BaseValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class Agent(TenantOwned):
    name = models.SlugField(max_length=100, db_index=False)
    system_prompt = models.TextField(
        blank=True,
        max_length=100_000,
        default="You are a helpful assistant with a long-term memory.",
        help_text="Comes first in every prompt.",
    )
    chat_model = models.CharField(max_length=255, blank=True, help_text="Blank: the installation's model.")
    provider_url = models.CharField(
        max_length=2_000, blank=True, help_text="Its own OpenAI-compatible base URL. Blank: the installation's."
    )
    sealed_provider_key = models.TextField(blank=True, editable=False)
    request_parameters = models.JSONField(
        default=dict, blank=True, help_text='Added to each request to the chat model, as in {"temperature": 0.2}.'
    )
    allowed_models = ArrayField(
        models.CharField(max_length=255),
        size=100,
        default=list,
        blank=True,
        help_text="Other models that the proxies' clients may name; * is a wildcard. Blank: the installation's.",
    )
    ranking = models.CharField(
        max_length=16,
        choices=Ranking,
        default=Ranking.RELEVANCE,
        help_text="Classic also weighs recency, importance and use.",
    )
    weights = models.JSONField(
        default=dict,
        blank=True,
        help_text="Overrides the ranking's weights: relevance, similarity, recency, importance, access.",
    )
    rerank = models.BooleanField(default=True, help_text="Use the installation's reranker, if it has one.")
    min_score = models.FloatField(
        default=0.2,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text="Context and chat leave out memories that score lower.",
    )
    memory_tokens = models.PositiveIntegerField(default=2_000, help_text="Budget for memories in a prompt.")
    context_window = models.PositiveIntegerField(
        default=32_768, validators=between(512, 10_000_000), help_text="The chat model's, in tokens."
    )
    reply_tokens = models.PositiveIntegerField(
        default=2_048, help_text="Left free for the reply, up to a quarter of the window."
    )
    tool_rounds = models.PositiveSmallIntegerField(
        default=4, validators=between(0, 20), help_text="How often the model may call tools in a turn. 0: no tools."
    )

    buffer = models.CharField(
        max_length=255, default="buffer", help_text=f"Short-term memory: {', '.join(BUFFERS)}, or a class of your own."
    )
    buffer_messages = models.PositiveSmallIntegerField(
        default=50, validators=between(1, 1_000), help_text="For buffer and cache."
    )
    buffer_tokens = models.PositiveIntegerField(
        default=8_000,
        validators=between(50, 1_000_000),
        help_text="The most that the history and its summary may take.",
    )
    buffer_turns = models.PositiveSmallIntegerField(
        default=20, validators=between(1, 500), help_text="For window and summary, in place of buffer_messages."
    )
    buffer_tiers = ArrayField(
        models.CharField(max_length=255), size=5, default=default_tiers, help_text=f"For composite: {', '.join(TIERS)}."
    )
    buffer_reads = models.CharField(
        max_length=16,
        choices=TierReads,
        default=TierReads.FIRST_HIT,
        help_text="For composite: the first tier that has the window, or all of them together.",
    )
    summary_tokens = models.PositiveSmallIntegerField(
        default=500, validators=between(20, 8_000), help_text="For summary: its share of buffer_tokens."
    )
    summary_model = models.CharField(max_length=255, blank=True, help_text="Blank: the memory model.")
    summary_prompt = models.TextField(blank=True, max_length=10_000, help_text="Blank: Recallery's own.")

    consolidation = models.CharField(
        max_length=16,
        choices=Consolidation,
        default=Consolidation.SESSION,
        help_text="Learn when a session ends, idles or grows long; also after every exchange; or never.",
    )
    idle_minutes = models.PositiveSmallIntegerField(
        default=30, help_text="Of silence, after which a session is learned from."
    )
    extractor = models.CharField(
        max_length=16, choices=Extraction, default=Extraction.AUTO, help_text="Auto: a model if one is connected."
    )
    memory_model = models.CharField(max_length=255, blank=True, help_text="Blank: the installation's.")
    extraction_instructions = models.TextField(blank=True, max_length=10_000, help_text="Added to the model's prompt.")
    categories = ArrayField(
        models.CharField(max_length=60),
        size=50,
        default=list,
        blank=True,
        help_text="Your own, beside the built-in ones.",
    )
    min_importance = models.FloatField(
        default=0.4,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text="What is less important is not learned.",
    )
    learns_own_work = models.BooleanField(
        default=False,
        db_default=False,
        help_text="Also learn what it promised, decided and did, from its replies and tool results.",
    )
    mask_secrets = models.BooleanField(default=True, help_text="Mask passwords, keys and card numbers when storing.")

    fade_after_days = models.PositiveSmallIntegerField(default=30, help_text="Idle days before a memory fades.")
    fade_under_accesses = models.PositiveSmallIntegerField(default=3, help_text="It fades only with fewer. 0: never.")
    fade_episodic = models.FloatField(default=0.95, validators=between(0.01, 1), help_text="Importance kept each day.")
    fade_semantic = models.FloatField(default=0.995, validators=between(0.01, 1), help_text="The same for facts.")
    fade_procedural = models.FloatField(
        default=0.998, validators=between(0.01, 1), help_text="The same for procedures."
    )
    critical_importance = models.FloatField(
        default=CRITICAL, validators=between(0, 1), help_text="From here none fades."
    )
    archive_under_importance = models.FloatField(
        default=0.1, validators=between(0, 1), help_text="A memory under this is archived."
    )
    archive_under_accesses = models.PositiveSmallIntegerField(
        default=2, help_text="But only with fewer accesses than this."
    )
    archive_days = models.PositiveSmallIntegerField(
        default=30, help_text="How long an archived memory can be restored."
    )
    retention_days = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=between(1, 32_000),
        help_text="For messages and their excerpts. Blank: keep them.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="one_agent_per_name")]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        # Validators skip empty values, and the admin sends an empty box as None.
        self.weights = {} if self.weights is None else self.weights
        try:
            validate_weights(self.weights)
        except ValidationError as error:
            raise ValidationError({"weights": error}) from error
        try:
            if self.provider_url:
                check_url(self.provider_url, "provider_url")
        except Invalid as error:
            raise ValidationError(error.fields) from error
        self._clean_request_parameters()
        # A tenant may name only the classes that the installation has listed.
        for field, chosen, built_in in (("buffer", [self.buffer], BUFFERS), ("buffer_tiers", self.buffer_tiers, TIERS)):
            if set(chosen or ()) - set(known := [*built_in, *settings.BUFFERS]):
                raise ValidationError({field: f"Must be one of: {', '.join(known)}."})

    def _clean_request_parameters(self) -> None:
        given = self.request_parameters = {} if self.request_parameters is None else self.request_parameters
        if not isinstance(given, dict):
            raise ValidationError({"request_parameters": "Must be a JSON object."})
        if ours := sorted(given.keys() & OWN_PARAMETERS):
            raise ValidationError({"request_parameters": f"Recallery sets these itself: {', '.join(ours)}."})
        try:
            check_json(given, "request_parameters")
        except Invalid as error:
            raise ValidationError(error.fields) from error

    def set_provider_key(self, key: str | None, *, earlier_url: str) -> None:
        """None keeps it, but never for another address: whoever can change that could collect the key there."""
        if key and not (key.isascii() and key.isprintable()):
            raise Invalid("Must be printable ASCII.", field="provider_key")
        if key is not None or self.provider_url != earlier_url:
            self.sealed_provider_key = seal((key or "").strip())

    @property
    def has_own_provider(self) -> bool:
        return bool(self.provider_url or self.sealed_provider_key)

    @property
    def prompt_budget(self) -> int:
        return self.context_window - min(self.reply_tokens, self.context_window // 4)

    @property
    def memory_budget(self) -> int:
        return min(self.memory_tokens, self.context_window // 5)
