"""Signing in, and the first owner's one-time link."""

from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from agents.accounts import check_first_owner_token, create_first_owner
from agents.errors import RecalleryError


def error_page(request: HttpRequest, error: RecalleryError) -> HttpResponse:
    return render(request, "error.html", {"message": str(error)}, status=error.status)


@never_cache
@sensitive_post_parameters()
def set_up(request: HttpRequest, token: str) -> HttpResponse:
    form: UserCreationForm[User] = UserCreationForm(request.POST or None, initial={"username": "owner"})
    try:
        check_first_owner_token(token)
        if not form.is_valid():
            return render(request, "accounts/set_up.html", {"form": form})
        account = form.save(commit=False)
        create_first_owner(token, account)
    except RecalleryError as error:
        return error_page(request, error)
    login(request, account)
    return redirect("/")


urlpatterns = [
    path("accounts/login/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("accounts/logout/", LogoutView.as_view(), name="sign-out"),
    path("setup/<str:token>/", set_up, name="set-up"),
]
