"""Starts `newsclf serve` as a process of its own."""

import os
import re
import subprocess
from contextlib import contextmanager

from conftest import NEWSCLF


@contextmanager
def serving(*arguments, token="", port=("--port", "0")):
    """Give the first address that the server prints. It must then stop cleanly, with no traceback."""
    command = [*NEWSCLF, "serve", *map(str, arguments), *port]
    environment = os.environ | {"NEWSCLF_TOKEN": token}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            said = ""
            while not (found := re.search(r"Serving .* on (\S+)", said)):
                line = server.stderr.readline()
                assert line, said
                said += line
            yield found[1]
        finally:
            server.terminate()
            errors = server.communicate(timeout=30)[1]
    assert "Traceback" not in errors, errors
    assert server.returncode == 0, errors
