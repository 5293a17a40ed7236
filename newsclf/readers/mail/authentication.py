"""Marks of what the receiving server could verify about the sender: SPF, DKIM and DMARC."""

import re
from collections.abc import Iterator

from newsclf.readers.mail.domains import registered
from newsclf.readers.mail.mime import LONGEST_HEADER, MimePart
from newsclf.readers.mail.route import read_hop

_FROM_BY = re.compile(r"from ([^ ]+)(.*?) by ([\w.-]*\w)")
_INSIDE = re.compile(
    r"[\[( ](?:(?:127|10)\.\d+|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+[\]):]"
    r"|[\[(](?:ipv6:)?(?:::1[\])]|f[de]\w\w:)"
)
_DELIVERY = re.compile(r" with (?:lmtp|imap|pop3)")
_COMMENT = re.compile(r"\([^()]*\)|\"[^\"]*\"")
_RESULT = re.compile(r";\s*(spf|dkim|dmarc)\s*=\s*([a-z]{1,12})([^;]*)")
_SIGNER = re.compile(r"header\.[di]\s*=\s*(?:\S*@)?([\w.-]*\w)")
_UNNAMED_SERVERS = ("outlook.com", "office365.com")  # Microsoft's leave their name out of the results.


def authentication_marks(message: MimePart, sender: str) -> list[str]:
    """The results of SPF, DKIM and DMARC, and whether a valid signature is that of the sender's domain."""
    if "authentication-results" not in message.first and "received-spf" not in message.first:
        return []
    marks: list[str] = []
    signers = []
    reported: set[str] = set()
    for header in _own_results(message):
        results = [found for found in _RESULT.findall(f";{header}") if found[0] not in reported]
        reported.update(method for method, _, _ in results)  # A later header can't overrule an earlier.
        for method, outcome, details in results:
            marks.append(f"{method}:{outcome}")
            if marks[-1] == "dkim:pass" and (signer := _SIGNER.search(details)):
                signers.append(registered(signer[1]))
    if signers:
        marks += [f"signer:{signer}" for signer in signers]
        marks.append(f"{'sender-in' if sender in signers else 'sender-not-in'}:signature")
    return marks


def _own_results(message: MimePart) -> Iterator[str]:
    """What the receiving server wrote, as a sender can write any header below its `Received` line.

    Results above that line are its own. Some servers put theirs just below it, under their own name, which
    they remove from arriving mail (RFC 8601).
    """
    receiver = author = ""
    for name, value in zip(message.names, message.values, strict=True):
        if name == "received":
            if receiver or author:
                return
            receiver = _receiver(read_hop(value).text)
        elif name == "received-spf" and not receiver and not author:
            yield f"spf={value[:12].lower()}"
        elif name == "authentication-results":
            value = _COMMENT.sub("", value[:LONGEST_HEADER].lower())
            server = value.partition(";")[0].strip().partition(" ")[0]
            owner = receiver if "=" in server and receiver in _UNNAMED_SERVERS else registered(server)
            if owner != (author or receiver or owner):
                return
            author = owner
            yield value


def _receiver(hop: str) -> str:
    """The domain of the server that wrote this, if it took the message from the outside world."""
    found = _FROM_BY.match(hop)
    if not found or _INSIDE.search(found[2]) or _DELIVERY.search(hop, found.end()):
        return ""
    sender, receiver = registered(found[1]), registered(found[3])
    # A sender may greet a server with any name, but the one in brackets is what the server looked up.
    is_colleague = sender == receiver and (receiver in found[2] or receiver in _UNNAMED_SERVERS)
    return "" if is_colleague else receiver
