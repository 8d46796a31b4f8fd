from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    default_site = "agents.admin_site.Site"
