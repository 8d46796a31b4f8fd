from django.urls import path

from agents.api import agents, keys, portal, webhooks

urlpatterns = [
    path("agents", agents.Agents.as_view()),
    path("agents/<str:name>", agents.AgentDetail.as_view()),
    path("portal-links", portal.PortalLinks.as_view()),
    path("keys", keys.Keys.as_view()),
    path("keys/<str:id>", keys.KeyDetail.as_view()),
    path("webhooks", webhooks.Webhooks.as_view()),
    path("webhooks/<str:id>", webhooks.WebhookDetail.as_view()),
    path("webhooks/<str:id>/deliveries", webhooks.Deliveries.as_view()),
    path("webhooks/<str:id>/deliveries/<str:delivery>/retry", webhooks.RetryDelivery.as_view()),
]
