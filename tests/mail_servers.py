"""Starts the servers that the mail tests talk to."""

import re
import subprocess
from contextlib import contextmanager

from conftest import NEWSCLF


@contextmanager
def serving(model, *options, **details):
    """Give spamd's port and its process."""
    command = [*NEWSCLF, "serve", "-m", model, "--spamd-port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **details) as server:
        try:
            yield int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1]), server
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()
