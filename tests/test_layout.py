"""Rules of the source tree that the import linter doesn't hold."""

import ast
import re

from conftest import ROOT

PACKAGE = ROOT / "newsclf"
FOR_COMMANDS = ("cli/", "serving/", "reports/terminal.py", "reports/summaries.py")


def messages(node):
    """Give the strings that a Python caller may be shown."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if not is_docstring and not (isinstance(node, ast.keyword) and node.arg == "command"):
        for child in ast.iter_child_nodes(node):
            yield from messages(child)


def test_a_message_that_python_may_show_names_no_flag():
    flagged = [
        f"{path.name}: {message}"
        for path in PACKAGE.rglob("*.py")
        if not path.relative_to(PACKAGE).as_posix().startswith(FOR_COMMANDS)
        for message in messages(ast.parse(path.read_text("utf-8")))
        if re.search(r"(^|\s)--[a-z]{3}", message)
    ]
    assert flagged == [], "name an option with core.errors.option"
