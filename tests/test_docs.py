"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

PAGES = [
    "README.md",
    "corpora/README.md",
    "docs/tutorial.md",
    *(
        f"docs/{name}.md"
        for name in (
            "classifying",
            "sorting",
            "labels",
            "training",
            "tags",
            "evaluating",
            "correcting",
            "tables",
            "python",
        )
    ),
]


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "corpora", tmp_path / "corpora")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    details = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "capture_output": True, "text": True}
    examples = re.findall(r"```(sh|python|console)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    for language, example in examples:
        code, _, shown = example[2:].partition("\n") if language == "console" else (example, "", None)
        done = subprocess.run(
            [sys.executable, "-c", code] if language == "python" else ["sh", "-ec", code], **details
        )
        assert done.returncode == 0, done.stderr
        assert shown in (None, done.stdout)


def test_links_lead_somewhere():
    for page in [
        *ROOT.glob("*.md"),
        *(page for name in ("docs", "models", "corpora") for page in ROOT.glob(f"{name}/*.md")),
    ]:
        links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', page.read_text("utf-8"))
        for file, section in links:
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            assert not section or section in sections(target), f"{page.name} links to {file}#{section}"


def sections(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
