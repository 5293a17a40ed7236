"""What `explain` tells a person."""

from itertools import zip_longest

from rich.text import Text

from newsclf.core.wording import counted, percent, visible
from newsclf.model.explanation import Explanation
from newsclf.model.results import TagResult
from newsclf.reports.terminal import Terminal

_TERMS_SHOWN = 8
_CHARACTERS_SHOWN = 3000


def show_explanation(terminal: Terminal, explanation: Explanation) -> None:
    result = explanation.result
    probabilities = result.probabilities or {}
    given = result.labels if isinstance(result, TagResult) else filter(None, [result.label])
    answer = "; ".join(f"{label}, {percent(probabilities[label])}" for label in given)
    doubt = f" ({'unsure: ' if probabilities else ''}{result.note})" if result.note else ""
    no_answer = "no tag" if probabilities else "no label"
    terminal.say(f"{result.source}: {answer or no_answer}{doubt}", style="bold")
    if not probabilities:
        return
    terminal.say()
    terminal.console.print(_highlighted(explanation, in_colour=terminal.console.color_system is not None))
    for each in (explanation, *explanation.other_tags):
        _show_contributions(terminal, each)


def _show_contributions(terminal: Terminal, explanation: Explanation) -> None:
    terminal.say()
    sides = [
        [(term, f"{amount:+.2f}") for term, amount in explanation.terms if amount * sign > 0][:_TERMS_SHOWN]
        for sign in (1, -1)
    ]
    rows = ([*pro, "", *con] for pro, con in zip_longest(*sides, fillvalue=("", "")))
    terminal.table([f"for {explanation.toward}", "", "  ", "against", ""], rows, "<><<>")
    terms = f"{counted(len(explanation.terms), 'term')} {explanation.score - explanation.bias:+.2f}"
    terminal.say(
        f"  Bias {explanation.bias:+.2f} and {terms} make a score of {explanation.score:+.2f}.", style="dim"
    )


def _highlighted(explanation: Explanation, in_colour: bool) -> Text:
    """Without colour, the strongest words are marked as [+for] and [-against]."""
    text = Text()
    for passage, strength in explanation.passages(_CHARACTERS_SHOWN):
        shown = "\n".join(visible(line.expandtabs(4)) for line in passage.replace("\r\n", "\n").split("\n"))
        if in_colour and strength:
            colour = "blue" if strength > 0 else "red"
            text.append(
                shown, f"bold bright_white on {colour}" if abs(strength) > 0.4 else f"underline {colour}"
            )
        else:
            text.append(f"[{'+' if strength > 0 else '-'}{shown}]" if abs(strength) > 0.4 else shown)
    text.rstrip()
    return text + " …" if len(explanation.text) > _CHARACTERS_SHOWN else text
