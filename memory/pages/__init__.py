"""The memory pages of the web app and of portal links."""
