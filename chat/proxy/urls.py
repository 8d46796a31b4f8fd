from django.urls import re_path

from chat.proxy.protocols import anthropic, completions, openai, responses

urlpatterns = [
    re_path(r"^openai/v1/chat/completions/?$", completions.Completions.as_view()),
    re_path(r"^openai/v1/responses/?$", responses.Responses.as_view()),
    re_path(r"^openai/v1/models(?:/(?P<name>.+?))?/?$", openai.Models.as_view()),
    re_path(r"^openai/", openai.UnsupportedRoute.as_view()),
    re_path(r"^anthropic/v1/messages/?$", anthropic.AnthropicMessages.as_view()),
    re_path(r"^anthropic/", anthropic.UnsupportedAnthropicRoute.as_view()),
    # With a wrong base URL, these would lead to a page, which an SDK would take for the reply.
    re_path(r"^v1/messages", anthropic.UnsupportedAnthropicRoute.as_view()),
    re_path(r"^(?:v1/|chat/completions$|responses$|models$)", openai.UnsupportedRoute.as_view()),
]
