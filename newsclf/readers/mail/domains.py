"""Who owns a host's name, by the Public Suffix List."""

from functools import cache, lru_cache
from pathlib import Path

LONGEST_HOST = 253


def registered(host: str) -> str:
    """`bank.co.uk` for `mail.bank.co.uk`. An IP address is its own owner."""
    return domains_of(host[-LONGEST_HOST:])[1]


@lru_cache(maxsize=16384)
def domains_of(host: str) -> tuple[str, str, str]:
    """The host in lower case, its registered domain, and its hosting company's. They may be the same.

    Hosting companies list their domains, so `www.ann.github.io` gives `ann.github.io` and `github.io`.
    """
    host = host[-LONGEST_HOST:].lower()
    parent = host.partition(".")[2]
    if "." not in parent or host[-1].isdigit():
        return host, host, host
    registries, companies = _rules()
    forms = (host, parent, f"*.{parent}", f"*.{parent.partition('.')[2]}")
    if not registries.isdisjoint(forms) and f"!{parent}" not in registries:
        return host, host, host
    _, owner, company = domains_of(parent)
    return host, owner if companies.isdisjoint(forms) else host, company


def is_site(name: str) -> bool:
    """Whether this ends as a host's name can: `shop.com` does, and `report.pdf` doesn't."""
    return name.rpartition(".")[2] in _rules()[0]


@cache
def _rules() -> list[frozenset[str]]:
    """The registries' rules, then the companies'.

    The library's own parser takes ten times as long, which a filter would pay for each message.
    """
    from publicsuffixlist import PSLFILE

    sections = Path(PSLFILE).read_text(encoding="utf-8").split("===BEGIN PRIVATE DOMAINS===")
    return [frozenset(section.split("\n")) for section in sections]
