"""What `explain`, `inspect` and `audit` tell a person."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from rich.text import Text

from newsclf.core.document import TAG_BREAK
from newsclf.core.wording import chance, counted, listed, percent, tallied, visible
from newsclf.model.explanation import Explanation
from newsclf.model.results import TagResult
from newsclf.reports.terminal import Terminal

_TERMS_SHOWN = 8
_CHARACTERS_SHOWN = 3000
_ROWS_SHOWN = 20
_LABELS_SHOWN = 50
_FINDINGS = {
    "suspect": "Likely wrong labels",
    "conflict": "Copies with conflicting labels",
    "giveaway": "Terms that give the label away",
}


def show_explanation(terminal: Terminal, explanation: Explanation) -> None:
    result = explanation.result
    chances = result.probabilities or {}
    given = result.labels if isinstance(result, TagResult) else filter(None, [result.label])
    answer = "; ".join(f"{label}, {percent(chances[label])}" for label in given)
    doubt = f" ({'unsure: ' if chances else ''}{result.note})" if result.note else ""
    terminal.say(f"{result.source}: {answer or ('no tag' if chances else 'no label')}{doubt}", "bold")
    if not chances:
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
    terminal.table(["", ""], _facts(model), "<")
    {"text": _show_terms, "table": _show_weights}[model["kind"]](terminal, model)
    if corrections := model["corrections"]:
        terminal.heading(f"{counted(len(corrections), 'correction')}. To drop one: newsclf forget --id ID")
        rows = ([one["id"], _tags(one["label"]), one["source"], one["text"]] for one in corrections)
        terminal.table(
            ["id", "label", "source", "first words"], sorted(rows, key=lambda row: row[1:])[:_ROWS_SHOWN], "<"
        )
        terminal.left_out(len(corrections) - _ROWS_SHOWN)


def _tags(label: str) -> str:
    return listed(label.split(TAG_BREAK)) or "(no tag)"


def _facts(model: dict[str, Any]) -> Iterator[tuple[str, str]]:
    kind = "a table of numbers" if model["kind"] == "table" else "mail and text" if model["mail"] else "text"
    yield "Kind", kind
    if any(model["labels"].values()):
        accuracy = model["held_out_accuracy"]
        yield "Learnt from", tallied(model["labels"])
        unknown = "not measured" + " since it was corrected" * bool(model["corrections"])
        yield "Held-out accuracy", unknown if accuracy is None else percent(accuracy)
    else:
        yield "Labels", listed(model["labels"])
        yield "Learnt from", "the words of its topics, and documents with no labels"
        yield "Accuracy", "not measured: that takes labelled examples, and newsclf evaluate"
    settings, ascent = model["settings"], model["ascent"]
    if steps := len(ascent["log_likelihood"][1:]):
        solver = (
            f"{settings['solver']}, {'plain, ' if settings['plain'] else ''}penalty {settings['penalty']:g}"
        )
        yield (
            "Solver",
            f"{solver}; {'converged' if ascent['converged'] else 'stopped'} after {counted(steps, 'step')}",
        )
    if model["positive"] is not None:
        band = f"unsure from {chance(model['unsure_from'])} to {chance(model['unsure_below'])}"
        yield "Verdict", f"{model['positive']} from a probability of {chance(model['threshold'])}; {band}"
    elif "threshold" in model:
        yield "Verdict", f"the likeliest label; unsure below a probability of {chance(model['threshold'])}"
    if model.get("filters_mail"):
        yield "As a mail filter", f"flags from a probability of {chance(model['unsure_below'])}"
    if budget := model.get("budget"):
        yield (
            "Budget",
            f"the threshold was set for {budget * 100:g}% false positives, or {budget * 1000:g} in 1,000",
        )
    elif asked := settings["max_false_positives"]:
        yield (
            "Budget",
            f"{asked * 100:g}% false positives, which corrections may have broken; evaluate can tell",
        )
    if cuts := model.get("tag_thresholds"):
        yield "Verdict", "any number of tags, each from a probability of its own"
        if lone := model["lone_tag_from"]:
            yield "If none passes", f"the likeliest, from {chance(lone)}"
        yield "Thresholds", listed(f"{tag} ({chance(cut)})" for tag, cut in cuts.items())
    if "vocabulary" in model:
        yield "Terms", listed(f"{count:,} {name}" for name, count in model["vocabulary"].items())


def _show_terms(terminal: Terminal, model: dict[str, Any]) -> None:
    terminal.heading("Strongest terms")
    strongest = model["strongest_terms"]
    commonest = set(sorted(strongest, key=lambda label: -model["labels"][label])[:_LABELS_SHOWN])
    rows = (
        [label, " · ".join(t["term"] for t in terms)]
        for label, terms in strongest.items()
        if label in commonest
    )
    terminal.table(["", ""], rows, "<")
    terminal.left_out(len(strongest) - _LABELS_SHOWN, "rarer labels")


def _show_weights(terminal: Terminal, model: dict[str, Any]) -> None:
    terminal.heading("Weights, in the table's own units")
    positive = model["positive"]
    bias, weights = (
        model[key] if positive is None else {positive: model[key]} for key in ("bias", "weights")
    )
    rows = zip(
        ["(bias)", *model["columns"]], *([bias[label], *weights[label]] for label in bias), strict=True
    )
    header = ["", *(f"toward {label}" for label in bias)]
    terminal.table(header, ([name, *(f"{value:.8g}" for value in values)] for name, *values in rows), "<>")


def show_findings(terminal: Terminal, findings: list[dict[str, Any]]) -> None:
    """Show what `audit` found: the first few of each kind."""
    for kind, title in _FINDINGS.items():
        found = [finding for finding in findings if finding["kind"] == kind]
        terminal.say(f"{title}: {len(found):,}", "bold")
        for finding in found[:_ROWS_SHOWN]:
            terminal.say(f"  {_sentence(finding)}")
            terminal.quote(finding.get("text", ""))
        terminal.left_out(len(found) - _ROWS_SHOWN, format_="jsonl")
        terminal.say()


def _named(label: str | list[str]) -> str:
    return label if isinstance(label, str) else "|".join(label) or "untagged"


def _sentence(finding: dict[str, Any]) -> str:
    if finding["kind"] == "conflict":
        return listed(f"{copy['source']} ({_named(copy['label'])})" for copy in finding["copies"])
    source, label = finding["source"], _named(finding["label"])
    if finding["kind"] == "suspect":
        suggested = _named(finding["suggested"])
        return f"{source} is {label}, but looks {percent(finding['probability'])} {suggested}"
    return f"{finding['term']!r} is in {percent(finding['share'])} of {label}, first at {source}"
