"""Who owns a host's name, by the Public Suffix List."""

from functools import cache, lru_cache
from pathlib import Path

LONGEST_HOST = 253


@lru_cache(maxsize=16384)
def registered(host: str, *, tenants: bool = True) -> str:
    """`bank.co.uk` for `mail.bank.co.uk`, in lower case. An IP address is its own owner.

    Hosting companies list their domains too, so `ann.github.io` is Ann's, unless `tenants` is false.
    """
    labels = host.split(".")
    if labels[-1].isdigit():
        return host
    lists = _rules()[: 1 + tenants]
    for start in range(len(labels) - 1):
        suffix, wildcard = ".".join(labels[start:]), "*." + ".".join(labels[start + 1 :])
        if f"!{suffix}" in lists[0]:
            return suffix
        if any(suffix in rules or wildcard in rules for rules in lists):
            return ".".join(labels[max(start - 1, 0) :])
    return ".".join(labels[-2:])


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
