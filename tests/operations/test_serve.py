import socket
import ssl
import subprocess
import sys
import urllib.request

import pytest

from speechlab.jobs.models import Job
from speechlab.operations import web
from tests.support import tasks
from tests.support.studies import work

HEAVY = ("numba", "librosa", "scipy", "sklearn", "matplotlib", "av", "torch")


def test_https_serves_a_certificate_for_its_address(instance):
    instance.start("--https", "--host", "127.0.0.1", "--no-workers")
    (stored,) = instance.data.glob("certificate-*.pem")
    trusting = ssl.create_default_context(cafile=stored)
    trusting.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    response = urllib.request.urlopen(instance.setup_link(), context=trusting)
    assert response.url.startswith("https://127.0.0.1:")
    assert "Secure" in response.headers["Set-Cookie"]
    assert stored.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("name", ["lab_pc", "ab--cd", "-pc", "pc 1", "x" * 64, "", "Zoë-PC", "::1"])
def test_a_certificate_is_made_whatever_the_computer_is_called(name, settings, tmp_path):
    settings.DATA = tmp_path
    names = web.usable_names(["192.168.1.2", name, "localhost"])
    assert names[1:-1] == {"Zoë-PC": ["xn--zo-pc-osa"], "::1": ["::1"]}.get(name, [])
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(web.generated_certificate(names))


def test_a_command_that_needs_no_instance_makes_no_folder(instance, tmp_path):
    instance.environment |= {"SPEECHLAB_DATA": str(tmp_path / "unwanted"), "SPEECHLAB_URL": "not an address"}
    refused = instance.manage("send_features", "here", "a.wav", "--study", "digits", check=False)
    assert "must start with http://" in refused.stderr
    assert not (tmp_path / "unwanted").exists()


def test_the_settings_option_is_obeyed(instance, tmp_path):
    (tmp_path / "own.py").write_text("from speechlab.settings import *\nWORKERS = 77")
    assert (
        "WORKERS = 77" in instance.manage("diffsettings", "--settings=own", "--pythonpath", tmp_path).stdout
    )
    assert "absent cannot be imported" in instance.manage("audit", "--settings=absent", check=False).stderr


def test_a_port_in_use_is_named(instance):
    with socket.create_server(("127.0.0.1", instance.port)):
        refused = instance.manage("serve", "--port", instance.port, check=False)
    assert f"Cannot listen on 127.0.0.1, port {instance.port}" in refused.stderr


def test_the_deployment_checks_are_clean_behind_a_tls_proxy(instance):
    instance.environment["SPEECHLAB_URL"] = "https://speech.example.org"
    assert "no issues" in instance.manage("check", "--deploy", "--fail-level", "WARNING").stdout
    assert "No changes" in instance.manage("makemigrations", "--check", "--dry-run").stdout


def test_pages_and_their_forms_load_without_the_heavy_libraries(instance):
    program = f"""
import sys, django
django.setup()
import speechlab.urls
from recognizer.audio.endpoints import ENDPOINTERS
from recognizer.features import FRONT_ENDS
from recognizer.matchers import MATCHERS
from recognizer.stages import STAGES
[registry.parts for registry in (ENDPOINTERS, FRONT_ENDS, MATCHERS, STAGES)]
print(*set({HEAVY}) & set(sys.modules))
"""
    loaded = subprocess.run(
        [sys.executable, "-c", program], env=instance.environment, capture_output=True, check=True
    )
    assert loaded.stdout.split() == []


def test_the_status_page_shows_a_failure_with_its_cause_and_retries_it(admin_client):
    job_id = tasks.act.enqueue(how="hopelessly")
    work(allow_errors=True)
    page = admin_client.get("/status/").text
    assert "It cannot be done." in page
    assert "No worker is running" in page
    admin_client.post(f"/status/jobs/{job_id}/retry")
    assert Job.objects.get().state == "queued"


def test_help_describes_our_commands_and_a_bad_setting_is_named(instance):
    assert "serve            Run the web server and the workers" in instance.manage("--help").stdout
    instance.environment["SPEECHLAB_URL"] = "speech.example.org"
    (line,) = instance.manage("serve", check=False).stderr.splitlines()
    assert "SPEECHLAB_URL must look like https://" in line


def test_an_account_can_be_made_in_a_new_data_folder(instance):
    instance.manage("createsuperuser", "--noinput", "--username=admin", "--email=admin@example.org")
    assert instance.query("SELECT username FROM auth_user") == [("admin",)]


def test_a_fragment_is_never_cached_in_place_of_its_page(admin_client):
    assert "no-store" in admin_client.get("/status/", headers={"hx-request": "true"})["Cache-Control"]
