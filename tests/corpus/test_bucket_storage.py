import pytest
from botocore.stub import Stubber
from django.core.files.base import ContentFile

from speechlab.common.outages import is_outage
from speechlab.corpus.bucket_storage import BucketStorage


@pytest.mark.parametrize("status", [403, 503, 507])
@pytest.mark.parametrize(
    ("request_name", "work"),
    [
        ("delete_object", lambda storage: storage.delete("a")),
        ("list_objects_v2", lambda storage: list(storage.walk("a"))),
        ("put_object", lambda storage: storage.save("a", ContentFile(b"a"))),
        ("get_object", lambda storage: storage.open("a")),
    ],
)
def test_a_failing_bucket_is_an_outage_and_never_the_jobs_fault(status, request_name, work):
    storage = BucketStorage(
        bucket_name="bucket", access_key="a", secret_key="b", endpoint_url="http://127.0.0.1:1"
    )
    with Stubber(storage._client) as answers, pytest.raises(Exception, match="Broken") as raised:
        answers.add_client_error(request_name, "Broken", http_status_code=status)
        work(storage)
    assert is_outage(raised.value)
