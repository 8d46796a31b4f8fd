"""Getting an account, signing in, choosing a tenant, and passwords."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from agents.access import accounts, invitations, resets
from agents.errors import RecalleryError
from agents.models import Invitation
from agents.pages.errors import error_page
from agents.pages.forms import FROM_ONE_ADDRESS, NewAccountForm, SignInForm, count_attempt, counter, with_short_advice
from agents.pages.tenant_choice import current_membership, own_memberships, switch_tenant


@never_cache
@sensitive_post_parameters()
def _new_account(
    request: HttpRequest,
    check: Callable[[], Any],
    create: Callable[[User], None],
    heading: str,
    lead: str,
    name: str = "",
    offers_sign_in: bool = False,
) -> HttpResponse:
    form = NewAccountForm(request.POST or None, initial={"username": name})
    try:
        check()
        if not form.is_valid():
            context = {"form": form, "heading": heading, "lead": lead, "action": "Create the account"}
            return render(request, "accounts/form.html", context | {"offers_sign_in": offers_sign_in})
        create(account := form.save(commit=False))
    except RecalleryError as error:
        return error_page(request, error)
    login(request, account)
    return redirect("/")


def set_up(request: HttpRequest, token: str) -> HttpResponse:
    check, create = partial(accounts.check_first_owner_token, token), partial(accounts.create_first_owner, token)
    lead = "This account will own the installation. The link works once."
    return _new_account(request, check, create, "Choose your password", lead, "owner")


@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    try:
        invitation = invitations.find(token)
        heading = f"You are invited to {invitation.tenant}"
        if request.user.is_authenticated:
            return _join_signed_in(request, token, invitation, heading)
    except RecalleryError as error:
        return error_page(request, error)
    check, create = partial(invitations.find, token), partial(invitations.accept, token)
    lead = "Choose a name and a password. The link works once."
    return _new_account(request, check, create, heading, lead, offers_sign_in=True)


def _join_signed_in(request: Any, token: str, invitation: Invitation, heading: str) -> HttpResponse:
    if "accept" not in request.POST:
        context = {"invitation": invitation, "adds_nothing": invitations.adds_nothing(invitation, request.user)}
        return render(request, "accounts/join.html", context | {"heading": heading})
    invitations.accept(token, request.user)
    switch_tenant(request, invitation.tenant.name)
    messages.success(request, f"You have joined {invitation.tenant}.")
    return redirect("/")


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def choose_tenant(request: HttpRequest) -> HttpResponse:
    """`next=admin` leads on to the admin. No other page is kept, since its rows are the earlier tenant's."""
    wanted = request.POST.get("next") or request.GET.get("next", "")
    if request.method == "POST":
        try:
            membership = switch_tenant(request, request.POST.get("tenant", ""))
        except RecalleryError as error:
            return error_page(request, error)
        messages.success(request, f"You are now in {membership.tenant}.")
        return redirect("admin:index" if wanted == "admin" and membership.operates else "/")
    tenants = {"memberships": own_memberships(request), "current": current_membership(request)}
    context = {"heading": "Your organisations", "next": wanted, "for_admin": wanted == "admin", **tenants}
    return render(request, "accounts/tenants.html", context)


def sign_up(request: HttpRequest) -> HttpResponse:
    return _new_account(request, accounts.check_sign_up, accounts.sign_up, "Create an account", "")


class SignIn(auth.LoginView):
    template_name, form_class = "accounts/sign_in.html", SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, may_sign_up=settings.SIGN_UP)

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"label_suffix": ""}

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        response.status_code = 429 if form.has_error("__all__", "throttled") else 200
        return response


class PasswordForm:
    """One of Django's password views in our card, with a notice in place of its page of success."""

    template_name: Any = "accounts/form.html"
    notice: str

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"label_suffix": ""}  # type: ignore[misc]

    def get_form(self, form_class: Any = None) -> Any:
        return with_short_advice(super().get_form(form_class))  # type: ignore[misc]

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, self.notice)  # type: ignore[attr-defined]
        return super().form_valid(form)  # type: ignore[misc]


class ChangePassword(PasswordForm, auth.PasswordChangeView):
    success_url, notice = "/", "Your password is changed."
    extra_context = {"heading": "Change your password", "action": "Change it", "back": "/data/"}


class AskForReset(PasswordForm, auth.PasswordResetView):
    success_url, notice = reverse_lazy("sign-in"), "If an account has that address, a link is on its way."
    email_template_name, subject_template_name = "accounts/reset_mail.txt", "accounts/reset_subject.txt"
    token_generator = resets.mailed_tokens
    extra_context = {"heading": "Reset your password", "action": "Send a link", "back": reverse_lazy("sign-in")}

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if settings.EMAIL_URL:
            return super().dispatch(request, *args, **kwargs)
        lead = "This installation sends no e-mail. Ask one of its operators for a link to reset your password."
        return render(request, self.template_name, self.extra_context | {"lead": lead})

    def form_valid(self, form: Any) -> HttpResponse:
        if count_attempt(counter("reset", form.cleaned_data["email"].casefold())) > FROM_ONE_ADDRESS:
            messages.success(self.request, self.notice)
            return redirect("sign-in")
        return super().form_valid(form)


class Reset(PasswordForm, auth.PasswordResetConfirmView):
    success_url, notice = reverse_lazy("sign-in"), "Your password is changed. Sign in with it."
    token_generator = resets.AnyResetToken()
    extra_context = {"heading": "Choose a new password", "action": "Change it"}


urlpatterns = [
    path("accounts/login/", SignIn.as_view(), name="sign-in"),
    path("accounts/logout/", auth.LogoutView.as_view(), name="sign-out"),
    path("accounts/signup/", sign_up, name="sign-up"),
    path("accounts/join/<str:token>/", join, name="join"),
    path("accounts/organisations/", choose_tenant, name="choose-tenant"),
    path("accounts/password_change/", ChangePassword.as_view(), name="change-password"),
    path("accounts/password_reset/", AskForReset.as_view(), name="ask-for-reset"),
    path("accounts/reset/<uidb64>/<token>/", Reset.as_view(), name="password_reset_confirm"),
    path("setup/<str:token>/", set_up, name="set-up"),
]
