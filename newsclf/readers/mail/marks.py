"""Evidence from outside a message's text: its sender, its route, its headers' names, its links and its HTML.

Nothing here may tell folders apart without telling spam from ham: no dates, no headers that a mail client or
a delivery agent adds, and no other filter's verdict. Saved models hold these marks, and pairs of neighbouring
ones, so their spelling and order must last, and new kinds go first.
"""

import re
from functools import lru_cache
from itertools import chain

from newsclf.readers.mail.body import Body
from newsclf.readers.mail.domains import LONGEST_HOST, is_site, registered
from newsclf.readers.mail.mime import Part, decoded
from newsclf.readers.mail.route import (
    LONGEST_HEADER,
    Marks,
    authentication_marks,
    domain_marks,
    hop_marks,
    hops_of,
)
from newsclf.readers.mail.shapes import id_shapes, shapes_of
from newsclf.readers.markup import Page

_WORDED_HEADERS = ("from", "reply-to", "to", "x-mailer", "user-agent", "content-type")
_ADDRESS_HEADERS = ("from", "reply-to", "return-path", "sender", "to", "cc", "message-id")
_FOLDER_HEADER = re.compile(
    r".*(?:spam|junk|virus|bogosity|scanned|scanner|filter|forefront|dspam|crm114|razor|pyzor|dcc)"
    r"|(?:x-)?(?:status|keywords|uid|uidl|label|imap|imapbase|content-length|lines|delivery-date)$"
    r"|(?:x-)?(?:delivered-to|envelope-to|original-to|return-path|sieve|(?:old|original)-subject)$"
    r"|x-(?:mozilla|evolution|gmail|gm-|kmail|ms-exchange-organization|newsclf|folder|account-key|tuid)"
)
_FILTER_TAG = re.compile(
    r"[\[{(*]+ ?(?:(?:possible|probable|probably|likely|suspected) )?"
    r"(?:spam|junk)\b[\d\s.,:/?=()-]{0,20}[\]})*]+:?\s*",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]{2,30}")
_MAIL_DOMAIN = re.compile(r"@([\w.-]+\w)")
_LINK_DOMAIN = re.compile(r"://(?:[^\s/@\"'<>]{1,100}@)?([\w.-]+\w)")
_NAMED_SITE = re.compile(r"(?:https?://|(?=www\.)|^(?=\S+$))((?:[\w-]{1,63}\.){1,9}[a-z]{2,24})(?![\w@-])")
_TAG = re.compile(r"<([a-zA-Z][a-zA-Z0-9]{0,15})[\s/>]")
_SIGN = re.compile(r"[^\w\s]")
_MOST_LINKS = 200
_PREVIEW_WORDS = 30  # Newsletters hide a line for the inbox to show beside their subject.

_remembered = lru_cache(maxsize=4096)  # The same senders, programs and servers recur in any mailbox.


def subject_of(message: Part) -> str:
    """The subject as it was before another filter wrote `[SPAM]` in it."""
    return _FILTER_TAG.sub("", message.header("subject")[:LONGEST_HEADER])


def marks_of(message: Part, subject: str, body: Body) -> str:
    """Distinct `name:value` words between spaces; never empty, since every message has a content type."""
    first = message.first
    marks = [f"part:{kind}" for kind, _ in body.parts]
    marks += [f"file:{word}" for _, name in body.parts if name for word in _extension(name)]
    marks += filter(None, map(_header_mark, message.names))
    marks += _subject_words(subject)
    for name in _WORDED_HEADERS:
        if name in first:
            marks += _words(name, first[name][:LONGEST_HEADER].partition("boundary")[0])
    owners = {}
    for name in _ADDRESS_HEADERS:
        if name in first:
            found, owners[name] = _addresses(name, first[name][:LONGEST_HEADER])
            marks += found
    marks += _links_and_tags(body)
    hops = hops_of(message)
    for kind in zip(*map(hop_marks, hops), strict=True):
        marks += chain.from_iterable(kind)
    marks += _words("origin", hops[-1]) if hops else ()
    sender = owners.get("from") or "@"
    marks += _agreement(sender, owners, hops) + id_shapes(first.get("message-id", ""))
    checks = authentication_marks(message, sender)
    checks += ["html:unlike-text"] if body.has_decoy else []
    for _, page in body.pages:
        checks += _deceptions(page)
    return " ".join(dict.fromkeys(shapes_of(message, subject, hops) + checks + marks))


def _extension(filename: str) -> list[str]:
    return _WORD.findall(filename.rpartition(".")[2].lower())


def _links_and_tags(body: Body) -> list[str]:
    sources = [page.tree.html or "" if page.hidden else source for source, page in body.pages]
    marks: list[str] = []
    for text in (body.text, *sources):
        for host in dict.fromkeys(_LINK_DOMAIN.findall(text)):
            marks += domain_marks("link", host[-LONGEST_HOST:])
    for source, _ in body.pages:
        marks += [f"tag:{tag.lower()}" for tag in dict.fromkeys(_TAG.findall(source))]
    return marks


def _agreement(sender: str, owners: dict[str, str], hops: list[str]) -> list[str]:
    """Whether the sender's domain turns up where it would if the sender were honest."""
    marks = [
        f"sender-in:{name}" if sender == owners[name] else f"sender-not-in:{name}"
        for name in ("reply-to", "return-path", "message-id", "to")
        if owners.get(name)
    ]
    if hops:
        relay = f"relay:{sender}"
        is_on_route = any(relay in hop_marks(hop)[0] for hop in hops if sender in hop)
        marks.append("sender-in:route" if is_on_route else "sender-not-in:route")
    return marks


def _deceptions(page: Page) -> list[str]:
    """Hidden text, and links that show one site's name and lead to another's."""
    marks = ["html:hidden-text"] if len(_WORD.findall(page.hidden[:10_000])) > _PREVIEW_WORDS else []
    for link in page.tree.css("[href*='://']")[:_MOST_LINKS]:
        text = link.text().strip()[:LONGEST_HOST].lower()
        named = _NAMED_SITE.search(text) if "." in text else None
        if named and (is_site(named[1]) or named[0] != named[1] or named[1].startswith("www.")):
            target = _LINK_DOMAIN.search((link.attrs.get("href") or "").lower())
            is_true = target and registered(target[1]) == registered(named[1])
            marks.append("link-text:same-site" if is_true else "link-text:other-site")
    return marks


@_remembered
def _header_mark(name: str) -> str:
    return "" if _FOLDER_HEADER.match(name) else f"header:{name}"


@_remembered
def _subject_words(subject: str) -> Marks:
    subject = subject.lower()
    return tuple([f"subject:{word}" for word in _WORD.findall(subject) + _SIGN.findall(subject)])


@_remembered
def _words(name: str, value: str) -> Marks:
    return tuple([f"{name}:{word}" for word in _WORD.findall(decoded(value).lower())])


@_remembered
def _addresses(name: str, value: str) -> tuple[Marks, str]:
    """The marks of a header's domains, and who owns the last: any before it are part of a person's name."""
    hosts = _MAIL_DOMAIN.findall(decoded(value).lower())
    marks = tuple([mark for host in hosts for mark in domain_marks(name, host)])
    return marks, registered(hosts[-1]) if hosts else ""
