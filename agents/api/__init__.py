"""The REST API's foundations, and its routes for keys, agents and webhooks."""
