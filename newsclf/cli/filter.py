"""Mail systems read a filter's exit status as a verdict or a bounce, so no failure may choose its own."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NoReturn

import click

from newsclf.cli import options
from newsclf.core.errors import NewsclfError
from newsclf.core.wording import visible

if TYPE_CHECKING:
    from newsclf.serving.mail.headers import Verdict

_CHECK_STATUS = {"spam": 0, "ham": 1, "unsure": 2}
_CHECK_FAILED = 3
_TRY_AGAIN_LATER = 75


class _NeverLosesMail(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        check = any(argument.partition("=")[0] == "--check" for argument in args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if sys.stdin and sys.stdin.isatty():  # a person, with no message to wait for
                error.show()
                sys.exit(_CHECK_FAILED if check else error.exit_code)
            _run(partial(_refuse, error.format_message()), check)


@click.command("filter", cls=_NeverLosesMail, short_help="Mark one mail message in a pipe as spam or not.")
@options.model()
@click.option("--check", is_flag=True, help="Print nothing. Exit 0 for spam, 1 ham, 2 unsure, 3 an error.")
def command(model_name: str, check: bool) -> None:
    """Copy a message from standard input to standard output, with SpamAssassin's X-Spam headers added.

    On any failure the message comes out with no verdict, not even one that it came with, and the exit status
    is still 0. It is 75 only if the message could not be passed on.
    """
    _run(partial(_judge, model_name), check)


def _judge(model_name: str, message: bytes) -> "Verdict":
    from newsclf.cli.heap import prepare_heap
    from newsclf.serving.mail import judging
    from newsclf.storage import store

    prepare_heap()
    # Mail can't wait for a refit, so any answers that the page left are for the next command to save.
    return judging.verdict_on(store.load(model_name), judging.read(message))


def _refuse(cause: str, message: bytes) -> NoReturn:
    raise NewsclfError(cause)


def _run(judge: Callable[[bytes], "Verdict"], check: bool) -> NoReturn:
    try:
        sys.exit(_check(judge) if check else _pass_on(judge))
    except SystemExit:
        raise
    except BaseException as error:  # not Exception, which a panic in a compiled library is not
        _complain(error)
        if check:
            sys.exit(_CHECK_FAILED)
        # On a normal exit Python would try the unwritten bytes again, and then exit with 120.
        os._exit(_TRY_AGAIN_LATER)


def _check(judge: Callable[[bytes], "Verdict"]) -> int:
    return _CHECK_STATUS[judge(sys.stdin.buffer.read()).kind]


def _pass_on(judge: Callable[[bytes], "Verdict"]) -> int:
    message = sys.stdin.buffer.read()
    try:
        from newsclf.serving.mail.headers import marked

        message = marked(message, None)  # A forged verdict goes, even if no true one can be given.
        message = marked(message, judge(message))
    except BaseException as error:
        _complain(error)
    unwritten = memoryview(message)
    while unwritten:  # with PYTHONUNBUFFERED, a write may be partial
        unwritten = unwritten[sys.stdout.buffer.write(unwritten) :]
    sys.stdout.buffer.flush()
    return 0


def _complain(error: BaseException) -> None:
    cause = str(error) if isinstance(error, NewsclfError | OSError) else repr(error)
    try:
        click.echo(f"newsclf filter: {visible(cause)}", err=True)
    except OSError:
        with suppress(OSError):
            sys.stderr.close()  # or the line would fail again at exit, and change the status
