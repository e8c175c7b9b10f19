"""Tasks that misbehave on request."""

import errno
import os
import signal
from pathlib import Path

from speechlab.jobs.queueing import GiveUp, task

calls, failures = [], []


@task(on_failure=lambda cause, **arguments: failures.append((cause, arguments)))
def act(how="well"):
    calls.append(how)
    problems = {
        "badly": ValueError("no good"),
        "hopelessly": GiveUp("It cannot be done."),
        "without space": OSError(errno.ENOSPC, "No space left on device"),
    }
    if how in problems:
        raise problems[how]
    return {"acted": how}


@task()
def crash(tally):
    with Path(tally).open("a") as file:
        file.write("x")
    os.kill(os.getpid(), signal.SIGKILL)
