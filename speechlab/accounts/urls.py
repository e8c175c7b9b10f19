from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView, PasswordChangeView
from django.urls import path
from django.views.generic import RedirectView

from speechlab.accounts import setup, views

app_name = "accounts"
change_password = PasswordChangeView.as_view(template_name="accounts/password.html", success_url="/")
# The admin's own form would be a way round the rate limit.
admin_login = login_not_required(RedirectView.as_view(pattern_name="accounts:login", query_string=True))

urlpatterns = [
    path("login/", views.Login.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", change_password, name="password"),
    path("admin/login/", admin_login, name="admin-login"),
    path("t/setup/<slug:token>", setup.setup, name="setup"),
]
