"""Evidence from outside a message's text: its sender, its route, its headers' names, its links and its HTML.

Nothing here may tell folders apart without telling spam from ham: no dates, no headers that a mail client or
a delivery agent adds, and no other filter's verdict.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

_WORDED_HEADERS = ("from", "reply-to", "to", "x-mailer", "user-agent", "content-type")
_ADDRESS_HEADERS = ("from", "reply-to", "return-path", "sender", "to", "cc", "message-id")
_READ_HEADERS = frozenset(_WORDED_HEADERS + _ADDRESS_HEADERS)
_FOLDER_HEADER = re.compile(
    r".*(?:spam|junk|virus|bogosity|scanned|scanner|filter|forefront|dspam|crm114|razor|pyzor|dcc)"
    r"|(?:x-)?(?:status|keywords|uid|uidl|label|imap|imapbase|content-length|lines|delivery-date)$"
    r"|(?:x-)?(?:delivered-to|envelope-to|original-to|return-path|sieve|(?:old|original)-subject)$"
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
_SIGN = re.compile(r"[^\w\s]")
_ID_RUN = re.compile(r"[0-9A-Za-z]+")

_MOST_HOPS = 30
_LONGEST_HEADER = 2000
_LONGEST_HOST = 253
_ONE_DELIVERY = re.compile(r" (?:id \S+|for .*|(?:mon|tue|wed|thu|fri|sat|sun), .*)")
_HOP_WORD = re.compile(r"[\w.-]+")

Marks = tuple[str, ...]
_remembered = lru_cache(maxsize=4096)  # The same senders, programs and servers recur in any mailbox.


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
    return _FILTER_TAG.sub("", subject[:_LONGEST_HEADER])


def marks_of(message: Message) -> str:
    """Distinct `name:value` words between spaces; never empty, since every message has a content type."""
    marks = [f"part:{''.join(kind.split())}" for kind, _ in message.parts]
    marks += [
        f"file:{word}" for _, name in message.parts for word in _WORD.findall(name.rpartition(".")[2].lower())
    ]
    marks += filter(None, map(_header_mark, message.headers))
    subject = without_tags(message.header("subject")).lower()
    marks += [f"subject:{word}" for word in _WORD.findall(subject) + _SIGN.findall(subject)]
    values = {
        name: message.headers[name][0][:_LONGEST_HEADER] for name in _READ_HEADERS if name in message.headers
    }
    for name in _WORDED_HEADERS:
        marks += _words(name, values.get(name, "").partition("boundary")[0])
    hosts = {name: _MAIL_DOMAIN.findall(values.get(name, "").lower()) for name in _ADDRESS_HEADERS}
    hosts["link"] = [host for text in (message.body, *message.markup) for host in _LINK_DOMAIN.findall(text)]
    for name, found in hosts.items():
        for host in found:
            marks += _domains(name, host[-_LONGEST_HOST:])
    for markup in message.markup:
        marks += [f"tag:{tag.lower()}" for tag in dict.fromkeys(_TAG.findall(markup))]
    hops = _hops(message)
    for kind in zip(*map(_route, hops), strict=True):
        marks += chain.from_iterable(kind)
    marks += _words("origin", hops[-1]) if hops else ()
    marks += _agreement(hosts, hops) + _id_shapes(values.get("message-id", ""))
    return " ".join(dict.fromkeys(marks))


def _hops(message: Message) -> list[str]:
    """What each server wrote of the one before it, without the time, the queue id and the recipient."""
    received = message.headers.get("received", [])[:_MOST_HOPS]
    hops = [" ".join(hop[:_LONGEST_HEADER].rsplit(";", 1)[0].lower().split()) for hop in received]
    return [
        _ONE_DELIVERY.sub("", hop)
        for hop in hops
        if "with spamassassin" not in hop and "quarantine" not in hop
    ]


@_remembered
def _route(hop: str) -> tuple[Marks, Marks, Marks]:
    """A server's names, networks and software."""
    names: list[str] = []
    networks, software = [], []
    for word in _HOP_WORD.findall(hop):
        if word.isalpha():
            software.append(f"via:{word}")
        elif (parts := word.split("."))[-1].isalpha():
            names += _domains("relay", word[-_LONGEST_HOST:])
        elif len(parts) == 4:
            networks += [f"net:{'.'.join(parts[:2])}", f"net:{'.'.join(parts[:3])}"]
    return tuple(names), tuple(networks), tuple(software)


def _agreement(domains: dict[str, list[str]], hops: list[str]) -> list[str]:
    """Whether the sender's domain turns up where it would if the sender were honest."""
    sender = _parent(domains["from"][-1]) if domains["from"] else "@"
    found = {
        name: sender == _parent(domains[name][-1])
        for name in ("reply-to", "return-path", "message-id", "to")
        if domains[name]
    }
    if hops:
        found["route"] = any(sender in hop for hop in hops)
    return [f"{'sender-in' if same else 'sender-not-in'}:{name}" for name, same in found.items()]


def _id_shapes(message_id: str) -> list[str]:
    """How the id is built, which gives away the program that made it: `<ab.1234@` is `<x.x` and `<2.4`."""
    local = "".join(message_id[:100].partition("@")[0].split())
    lengths = _ID_RUN.sub(lambda run: str(len(run[0])), local)
    return [f"id:{_ID_RUN.sub('x', local)[:12]}", f"id:{lengths[:20]}"] if local else []


@_remembered
def _header_mark(name: str) -> str:
    return "" if " " in name or _FOLDER_HEADER.match(name) else f"header:{name}"


@_remembered
def _words(name: str, value: str) -> Marks:
    return tuple(f"{name}:{word}" for word in _WORD.findall(value.lower()))


@_remembered
def _domains(name: str, host: str) -> Marks:
    """The host, and the domain above it: `mail.example.com` gives `example.com` too."""
    return f"{name}:{host.lower()}", f"{name}:{_parent(host.lower())}"


def _parent(host: str) -> str:
    return ".".join(host.split(".")[-2:])
