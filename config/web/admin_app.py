from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    default_site = "config.web.admin_site.SiteWithDashboard"
