import subprocess
import sys
import urllib.request
import zipfile

from tests.support.instance import CHECKOUT, wait_until


def test_a_first_start_from_a_wheel_evaluates_the_sample(instance, tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as contents:
        contents.extractall(installed := tmp_path / "installed")
    (entry_points,) = installed.glob("*.dist-info/entry_points.txt")
    assert "speechlab = speechlab.cli:main" in entry_points.read_text()
    (installed / "manage.py").write_text("from speechlab.cli import main; main()")
    instance.checkout = installed
    monkeypatch.chdir(tmp_path)

    assert instance.python("from django.conf import settings; print(settings.ASSETS)") == str(
        installed / "speechlab"
    )
    instance.start(sample=True)
    assert "Create the administrator" in urllib.request.urlopen(instance.setup_link()).read().decode()
    for asset in ("css/base.css", "vendor/htmx/htmx.min.js"):
        assert urllib.request.urlopen(f"{instance.url}/static/{asset}").status == 200
    wait_until(lambda: instance.query("SELECT 1 FROM experiments_run WHERE status = 'done'"), 240)
    assert instance.query("SELECT count(*), min(words) FROM experiments_result") == [(12, 200)]
    assert (instance.data / "secret-key").stat().st_mode & 0o077 == 0
    assert "Traceback" not in instance.output()
