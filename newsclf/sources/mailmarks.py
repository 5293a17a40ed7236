"""Evidence from outside a message's text: its sender, its headers' names, its links and its HTML.

Nothing here may tell folders apart without telling spam from ham: no dates, no headers that a mail client or
a delivery agent adds, and no other filter's verdict.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache

_WORDED_HEADERS = ("from", "reply-to", "to", "x-mailer", "user-agent", "content-type")
_ADDRESS_HEADERS = ("from", "reply-to", "return-path", "sender", "to", "cc", "message-id")
_FOLDER_HEADER = re.compile(
    r".*(?:spam|junk|virus|bogosity|scanned|scanner|filter|forefront|dspam|crm114|razor|pyzor|dcc)"
    r"|(?:x-)?(?:status|keywords|uid|uidl|label|imap|imapbase|content-length|lines|delivery-date)$"
    r"|x-(?:mozilla|evolution|gmail|gm-|kmail|ms-exchange-organization|newsclf|folder)"
)
_FILTER_TAG = re.compile(
    r"[\[{(*]+ ?(?:(?:possible|probable|probably|likely|suspected) )?"
    r"(?:spam|junk)\b[\d\s.,:/?=()-]{0,20}[\]})*]+:?\s*",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]{2,30}")
_MAIL_DOMAIN = re.compile(r"@([\w.-]+\w)")
_LINK_DOMAIN = re.compile(r"://(?:[^\s/@\"'<>]{1,100}@)?([\w.-]+\w)")
_TAG = re.compile(r"<([a-zA-Z][a-zA-Z0-9]{0,15})[\s/>]")


@dataclass(slots=True)
class Message:
    headers: dict[str, list[str]]
    """Decoded values, by lower-case name."""

    body: str = ""
    """The visible text."""

    markup: list[str] = field(default_factory=list)
    """The source of each HTML part."""

    parts: list[tuple[str, str]] = field(default_factory=list)
    """Each part's content type and file name."""

    def header(self, name: str) -> str:
        return " ".join(self.headers[name][0].split()) if name in self.headers else ""


def without_tags(subject: str) -> str:
    """The subject as it was before another filter wrote `[SPAM]` in it."""
    return _FILTER_TAG.sub("", subject[:2000])


def marks_of(message: Message) -> str:
    """Distinct `name:value` words between spaces; never empty, since every message has a content type."""
    marks = [f"part:{''.join(kind.split())}" for kind, _ in message.parts]
    marks += [f"file:{word}" for _, name in message.parts for word in _WORD.findall(name.rpartition(".")[2])]
    marks += [f"header:{name}" for name in message.headers if _is_evidence(name)]
    marks += [f"subject:{word}" for word in _WORD.findall(without_tags(message.header("subject")))]
    for name in _WORDED_HEADERS:
        marks += [f"{name}:{word}" for word in _WORD.findall(message.header(name).partition("boundary")[0])]
    for name in _ADDRESS_HEADERS:
        marks += _domains(name, _MAIL_DOMAIN.findall(message.header(name)))
    for text in (message.body, *message.markup):
        marks += _domains("link", _LINK_DOMAIN.findall(text))
    for markup in message.markup:
        marks += [f"tag:{tag}" for tag in dict.fromkeys(_TAG.findall(markup))]
    return " ".join(dict.fromkeys(" ".join(marks).lower().split()))


@lru_cache(maxsize=4096)
def _is_evidence(header_name: str) -> bool:
    return " " not in header_name and not _FOLDER_HEADER.match(header_name)


def _domains(name: str, hosts: list[str]) -> list[str]:
    """Each host, and the domain above it: `mail.example.com` gives `example.com` too."""
    return [
        f"{name}:{domain}"
        for host in dict.fromkeys(hosts)
        for domain in (host, ".".join(host.split(".")[-2:]))
    ]
