"""What the core raises. Each surface turns these into its own kind of answer."""


class RecalleryError(Exception):
    code = "error"
    status = 400

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.fields = {field: [message]} if field else {}
        self.retry: dict[str, str] = {}  # what to add to the request to repeat it safely
        self.headers: dict[str, str] = {}


class Invalid(RecalleryError):
    code = "invalid"


class TooLarge(RecalleryError):
    code = "too_large"
    status = 413


class Forbidden(RecalleryError):
    code = "forbidden"
    status = 403


class NotFound(RecalleryError):
    """Also raised for what belongs to someone else, so that its existence stays private."""

    code = "not_found"
    status = 404


class Conflict(RecalleryError):
    code = "conflict"
    status = 409


class DeletedMeanwhile(Conflict):
    def __init__(self) -> None:
        super().__init__("Something that this request needed was deleted while it ran. Try again.")


class LearningPaused(Conflict):
    code = "learning_paused"

    def __init__(self) -> None:
        super().__init__("This user has paused learning, so nothing new is remembered.")


class ProviderError(RecalleryError):
    """A model failed or answered with something unusable. The message never quotes a user's text."""

    code = "provider_error"
    status = 502

    def __init__(self, message: str, *, transient: bool = True, upstream_status: int | None = None) -> None:
        super().__init__(message)
        self.transient = transient
        self.upstream_status = upstream_status


class ProviderTimeout(ProviderError):
    pass


class PromptTooLong(ProviderError):
    def __init__(self, upstream_status: int | None = None) -> None:
        message = "The prompt is longer than the language model's window. Set the agent's context_window to it."
        super().__init__(message, transient=False, upstream_status=upstream_status)


class RateLimited(RecalleryError):
    code = "rate_limited"
    status = 429

    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.headers = {"Retry-After": str(seconds)}


class Unavailable(RecalleryError):
    code = "unavailable"
    status = 503

    def __init__(self, message: str = "The database is unavailable. Try again shortly.") -> None:
        super().__init__(message)
        self.headers = {"Retry-After": "2"}


class DiskFull(Unavailable):
    code = "disk_full"
    status = 507

    def __init__(self) -> None:
        super().__init__("The server's disk is full. What was stored before is safe. Try again once there is room.")
        self.headers = {}
