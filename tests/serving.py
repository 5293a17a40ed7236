"""Starts `newsclf serve` as a process of its own."""

import os
import re
import subprocess
from contextlib import contextmanager
from typing import NamedTuple

from conftest import NEWSCLF


class Served(NamedTuple):
    address: str
    process: subprocess.Popen


@contextmanager
def started(*arguments, pattern=r"Serving .* on (\S+)", token="", port=("--port", "0"), **details):
    """Give the first address that the server prints. It must then stop cleanly, with no traceback."""
    command = [*NEWSCLF, "serve", *map(str, arguments), *port]
    environment = os.environ | {"NEWSCLF_TOKEN": token}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment, **details) as server:
        try:
            said = ""
            while not (found := re.search(pattern, said)):
                line = server.stderr.readline()
                assert line, said
                said += line
            yield Served(found[1], server)
        finally:
            server.terminate()
            errors = server.communicate(timeout=60)[1]
    assert "Traceback" not in errors, errors
    assert server.returncode == 0, errors


@contextmanager
def serving(*arguments, **details):
    with started(*arguments, **details) as served:
        yield served.address


def labelling(model, *inputs, **details):
    """Serve a page that learns. The address is its private link."""
    return started("-m", model, *inputs, "--allow-learning", pattern=r"link to the page: (\S+)", **details)
