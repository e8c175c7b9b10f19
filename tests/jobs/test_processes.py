import os
from urllib import request

import pytest

from speechlab.jobs.processes import export_proxies


@pytest.mark.parametrize("system", [{}, {"https": "http://proxy.example.org:3128"}])
def test_the_environment_answers_for_the_systems_proxies(monkeypatch, system):
    """On macOS, urllib asks the system only if `getproxies_environment` finds nothing."""
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(request, "getproxies", lambda: system)
    export_proxies()
    assert request.getproxies_environment() == system | {"no": "localhost,127.0.0.1"}
