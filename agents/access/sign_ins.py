"""Django's database sessions, marked with their account so that a trigger can sign it out everywhere."""

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends import db
from django.db import connection, transaction

MARK = "UPDATE django_session SET account_id = %s WHERE session_key = %s"  # our own migration adds the column


class SessionStore(db.SessionStore):
    def save(self, must_create: bool = False) -> None:
        with transaction.atomic(), connection.cursor() as cursor:
            super().save(must_create)
            cursor.execute(MARK, [self.get(SESSION_KEY), self.session_key])
