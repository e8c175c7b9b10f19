import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts" / "check_unused.py"
FILES = {
    "speechlab/a.py": "def tested(): ...\ndef shown(): ...\ndef documented(): ...\ndef f(): ...\nf()",
    "templates/a.html": "{{ row.shown }} is tested",
    "docs/a.md": "Call `documented()`, which is tested.",
    "tests/test_a.py": "from speechlab.a import tested\ntested()",
}


def test_the_check_fails_on_a_function_that_only_a_test_calls(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    done = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
    [finding] = done.stderr.splitlines()
    assert done.returncode == 1 and "unused function 'tested'" in finding
