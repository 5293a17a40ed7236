"""What `explain`, `inspect` and `audit` tell a person."""

from itertools import zip_longest
from typing import Any

from rich.text import Text

from newsclf.core.wording import chance, counted, listed, percent, tallied, visible
from newsclf.model.explanation import Explanation
from newsclf.reports.terminal import Terminal

_TERMS_SHOWN = 8
_CHARACTERS_SHOWN = 3000
_FINDINGS_SHOWN = 20
_EXCERPT = 74
_FINDINGS = {
    "suspect": "Likely wrong labels",
    "conflict": "Copies with conflicting labels",
    "giveaway": "Terms that give the label away",
}


def show_explanation(terminal: Terminal, explanation: Explanation) -> None:
    result = explanation.result
    answer = f"{result.label}, {percent(result.probability)}" if result.label else "no label"
    doubt = f" ({'unsure: ' if result.label else ''}{result.note})" if result.note else ""
    terminal.say(f"{result.source}: {answer}{doubt}", "bold")
    if result.label is None:
        return
    terminal.say()
    terminal.console.print(_highlighted(explanation, in_colour=terminal.console.color_system is not None))
    terminal.say()
    sides = [
        [(term, f"{amount:+.2f}") for term, amount in explanation.terms if amount * sign > 0][:_TERMS_SHOWN]
        for sign in (1, -1)
    ]
    rows = ([*pro, "", *con] for pro, con in zip_longest(*sides, fillvalue=("", "")))
    terminal.table([f"for {explanation.toward}", "", "  ", "against", ""], rows, "<><<>")
    terms = f"{counted(len(explanation.terms), 'term')} {explanation.score - explanation.bias:+.2f}"
    terminal.say(
        f"  Bias {explanation.bias:+.2f} and {terms} make a score of {explanation.score:+.2f}.", "dim"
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


def show_model(terminal: Terminal, model: dict[str, Any]) -> None:
    """Show what `inspection.describe` gives."""
    settings, passes = model["settings"], len(model["ascent"]["log_likelihood"]) - 1
    solver = f"{settings['solver']}, {'plain, ' if settings['plain'] else ''}penalty {settings['penalty']:g}"
    ending = "converged" if model["ascent"]["converged"] else "stopped"
    facts = {
        "Kind": "a table of numbers"
        if model["kind"] == "table"
        else "mail and text"
        if model["mail"]
        else "text",
        "Learnt from": tallied(model["labels"]),
        "Held-out accuracy": percent(model["held_out_accuracy"]),
        "Solver": f"{solver}; {ending} after {counted(passes, 'step')}",
    }
    if model["positive"] is not None:
        band = f"unsure from {chance(model['unsure_from'])} to {chance(model['unsure_below'])}"
        facts["Verdict"] = f"{model['positive']} from a probability of {chance(model['threshold'])}; {band}"
    if model["budget"] is not None:
        facts["Budget"] = f"the threshold was set for at most {model['budget'] * 100:g}% false positives"
    if model["kind"] == "text":
        facts["Terms"] = listed(f"{count:,} {kind}" for kind, count in model["vocabulary"].items())
    terminal.table(["", ""], facts.items(), "<")

    if model["kind"] == "text":
        terminal.heading("Strongest terms")
        strongest = model["strongest_terms"].items()
        terminal.table(
            ["", ""], ([label, " · ".join(t["term"] for t in terms)] for label, terms in strongest), "<"
        )
    else:
        terminal.heading("Weights, in the table's own units")
        positive = model["positive"]
        bias, weights = (
            model[key] if positive is None else {positive: model[key]} for key in ("bias", "weights")
        )
        rows = zip(
            ["(bias)", *model["columns"]], *([bias[label], *weights[label]] for label in bias), strict=True
        )
        header = ["", *(f"toward {label}" for label in bias)]
        terminal.table(
            header, ([name, *(f"{value:.8g}" for value in values)] for name, *values in rows), "<>"
        )
    if model["corrections"]:
        terminal.heading(counted(len(model["corrections"]), "correction"))
        terminal.table(
            ["label", "source"], sorted([one["label"], one["source"]] for one in model["corrections"]), "<"
        )


def show_findings(terminal: Terminal, findings: list[dict[str, Any]]) -> None:
    """Show what `audit` found: the first few of each kind."""
    for kind, title in _FINDINGS.items():
        found = [finding for finding in findings if finding["kind"] == kind]
        terminal.say(f"{title}: {len(found):,}", "bold")
        for finding in found[:_FINDINGS_SHOWN]:
            terminal.say(f"  {_sentence(finding)}")
            if text := finding.get("text"):
                terminal.say(f"    {text[:_EXCERPT]}{'…' * (len(text) > _EXCERPT)}", "dim")
        terminal.left_out(len(found) - _FINDINGS_SHOWN, format_="jsonl")
        terminal.say()


def _sentence(finding: dict[str, Any]) -> str:
    if finding["kind"] == "conflict":
        return listed(f"{copy['source']} ({copy['label']})" for copy in finding["copies"])
    source, label = finding["source"], finding["label"]
    if finding["kind"] == "suspect":
        return f"{source} is {label}, but looks {percent(finding['probability'])} {finding['suggested']}"
    return f"{finding['term']!r} is in {percent(finding['share'])} of {label}, first at {source}"
