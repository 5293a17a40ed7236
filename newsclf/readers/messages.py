"""Mail's two formats: a file that is a message, and a mailbox."""

from collections.abc import Iterator
from functools import partial

from newsclf.readers.mail.mailbox import mailbox_partitions
from newsclf.readers.mail.message import read_message
from newsclf.readers.partition import Partition
from newsclf.readers.request import Request
from newsclf.readers.streams import read_all


def read_one(request: Request) -> Iterator[Partition]:
    keep = request.options.keep + request.options.keep_of_mail
    yield partial(read_message, read_all(request.chunks), request.path, keep)


def read_mailbox(request: Request) -> Iterator[Partition]:
    keep = request.options.keep + request.options.keep_of_mail
    return mailbox_partitions(request.chunks, request.path, keep)
