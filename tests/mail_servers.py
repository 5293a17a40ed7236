"""The servers that the mail tests talk to, and the recipes of docs/mail.md."""

import re
import shlex
import subprocess
from contextlib import contextmanager

from conftest import NEWSCLF, ROOT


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


def recipe(heading, language, home):
    """A section's blocks, as they stand on the page but for where newsclf and the user's files are."""
    page = (ROOT / "docs/mail.md").read_text(encoding="utf-8")
    section = page.partition(f"\n### {heading}\n")[2].partition("\n### ")[0]
    section = re.sub(r"(?m)/usr/local/bin/newsclf(?= )|^newsclf(?= \w)", shlex.join(NEWSCLF), section)
    blocks = re.findall(rf"```{language}\n(.*?)```", re.sub(r"\$HOME|~(?=/)", str(home), section), re.DOTALL)
    assert blocks
    return blocks


def delivered(folder):
    return sorted(path.read_bytes() for part in ("new", "cur") for path in folder.glob(f"{part}/*"))
