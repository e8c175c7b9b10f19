"""A contributor who speaks plain HTTP, as the studio's script does."""

import http.client
import uuid
from contextlib import closing

from tests.support.instance import wait_until

ENROL = """
from secrets import token_urlsafe
from speechlab.studio.contributors import enrol
study, _ = Study.objects.get_or_create(slug="class", title="Class", takes=10)
for _ in range({count}):
    print(enrol(study, token_urlsafe(), analysis=True, release=True, details={{}}).ticket)
"""


def enrol(instance, count=1):
    return [Uploader(instance.port, ticket) for ticket in instance.python(ENROL.format(count=count)).split()]


class Uploader:
    BOUNDARY = "c1f0a5e2b7d94c68"

    def __init__(self, port, ticket):
        self.port, self.ticket = port, ticket

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def begin(self, take_id, word, audio, *, share=1.0, connection=None):
        """Send a take, or only the first share of its bytes. Returns the open connection."""
        fields = [
            (b'"id"', str(take_id).encode()),
            (b'"transcript"', word.encode()),
            (b'"audio"; filename="take"', audio),
        ]
        mark = b"--" + self.BOUNDARY.encode()
        body = b"".join(
            b"%s\r\nContent-Disposition: form-data; name=%s\r\n\r\n%s\r\n" % (mark, *f) for f in fields
        )
        body += mark + b"--\r\n"
        headers = {
            "Authorization": f"Bearer {self.ticket}",
            "Content-Type": f"multipart/form-data; boundary={self.BOUNDARY}",
            "Content-Length": str(len(body)),
        }
        connection = connection or self.connect()
        connection.request("POST", "/studio/upload", body[: int(len(body) * share)], headers)
        return connection

    def attempt(self, take_id, word, audio):
        """The status of one try, or None if the connection failed."""
        try:
            with closing(self.begin(take_id, word, audio)) as connection:
                return connection.getresponse().status
        except (OSError, http.client.HTTPException):
            return None

    def deliver(self, word, audio, take_id=None):
        """Try until the server acknowledges the take. Returns its id."""
        take_id = take_id or uuid.uuid4()
        wait_until(
            lambda: self.attempt(take_id, word, audio) in (200, 201), what="an upload to be acknowledged"
        )
        return take_id
