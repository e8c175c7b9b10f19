"""Tasks that misbehave on request."""

import errno
import os
import signal
import time
from pathlib import Path

from speechlab.common.outages import Outage
from speechlab.jobs.queueing import GiveUp, task

calls, failures = [], []


@task(on_failure=lambda cause, **arguments: failures.append((cause, arguments)))
def act(how="well"):
    calls.append(how)
    problems = {
        "badly": ValueError("no good"),
        "hopelessly": GiveUp("It cannot be done."),
        "without a bucket": Outage("503 Slow Down"),
        "without space": OSError(errno.ENOSPC, "No space left on device"),
    }
    if how in problems:
        raise problems[how]
    return {"acted": how}


@task(persistent=True)
def insist(how="well"):
    act(how=how)


@task()
def hold(until):
    """Keep a worker busy, without using the processor, until a file exists."""
    while not Path(until).exists():
        time.sleep(0.05)


@task()
def crash(tally):
    with Path(tally).open("a") as file:
        file.write("x")
    os.kill(os.getpid(), signal.SIGKILL)
