"""Templates and styles that the report and the server's page share. Whatever a user wrote is escaped."""

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from newsclf.core.wording import between, chance, counted, listed, per_thousand, percent, tallied, visible

# Either of these would show all the text after it backwards.
_OVERRIDES = {ord(override): visible(override) for override in "\u202d\u202e"}


def render(template: str, /, package: str = "newsclf.reports", **values: Any) -> bytes:
    """Fill a template from a package's `assets` folder. A file's name may hold bytes that aren't text."""
    return _templates(package).get_template(template).render(values).encode(errors="backslashreplace")


@cache
def _templates(package: str) -> Environment:
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(name, "assets") for name in (package, "newsclf.reports")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(
        between=between,
        chance=chance,
        counted=counted,
        per_thousand=per_thousand,
        unreversed=lambda text: text.translate(_OVERRIDES),
        listed=listed,
        percent=percent,
        tallied=tallied,
        visible=visible,
        number="{:,}".format,
        signed=lambda value, form=".2f": f"{value:+{form}}".replace("-", "−"),
    )
    return templates
