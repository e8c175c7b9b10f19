"""Links with which someone who has forgotten their password sets a new one. Nothing is stored for them."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.dispatch import Signal

password_recovered = Signal()
"""Sent with `user`, in the transaction that sets the password. Receivers revoke other credentials."""


@dataclass(frozen=True)
class Recovery:
    """A helper's permission for a user to set a new password. It ends once the user sets one or signs in."""

    user: User
    helper: User

    @property
    def token(self) -> str:
        return f"{self.user.pk}_{self.helper.pk}_{self._generator().make_token(self.user)}"

    @classmethod
    def from_token(cls, token: str) -> "Recovery | None":
        """Return the recovery that a token stands for, or None if it is forged, used or too old."""
        try:
            user_id, helper_id, signature = token.split("_")
            active = User.objects.filter(is_active=True)
            recovery = cls(active.get(pk=int(user_id)), active.get(pk=int(helper_id)))
        except (ValueError, User.DoesNotExist):
            return None
        return recovery if recovery._generator().check_token(recovery.user, signature) else None

    def _generator(self) -> Any:
        generator = PasswordResetTokenGenerator()
        generator.key_salt = f"{__name__} by {self.helper.pk}"
        return generator
