"""Reads a pasted text, and a pasted message as its file would be read."""

import re

import webencodings

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.model.linear import LinearModel
from newsclf.readers import join
from newsclf.readers.mail.mailbox import is_mailbox, is_message, mailbox_partitions
from newsclf.readers.mail.message import read_message
from newsclf.serving.http.pool import MAIL_FIELDS, Record, records_in

_SOURCE = "pasted text"
_CHARSET = re.compile(r"""(charset\s*=\s*["']?)(?!utf)([\w-]+)""", re.IGNORECASE)


def pasted(text: str, model: LinearModel) -> Record:
    raw = _as_sent(text.lstrip())
    if is_mailbox(raw):
        documents = join(partition() for partition in mailbox_partitions(iter([raw]), _SOURCE, MAIL_FIELDS))
    else:
        documents = (
            read_message(raw, _SOURCE, MAIL_FIELDS) if is_message(raw) else Documents([text], [_SOURCE])
        )
    if len(documents) != 1:
        raise NewsclfError(f"That is a mailbox of {len(documents)} messages. Paste one at a time.")
    if faults := documents.faults():
        raise NewsclfError(f"There is nothing to judge: {faults[0]}.")
    return next(records_in(documents, model))


def _as_sent(text: str) -> bytes:
    """Whatever showed the message has decoded it, while its headers still name their charset."""
    declared = _CHARSET.search(text)
    try:
        return webencodings.encode(text, declared[2] if declared else "utf-8")
    except LookupError:
        return text.encode()
    except UnicodeError:  # It becomes UTF-8, but for the parts that are still in ASCII, such as base64.
        parts = re.split(r"(?im)^(?=content-type:)", text)
        return "".join(one if one.isascii() else _CHARSET.sub(r"\1utf-8", one, 1) for one in parts).encode()
