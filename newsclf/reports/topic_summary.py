"""What `start` found for each topic, for the user to judge: there is no accuracy to give."""

from newsclf.core.wording import counted, excerpt
from newsclf.reports.terminal import Terminal
from newsclf.training.topics import Start

_FIRST_WORDS = 70  # characters


def show_topics(terminal: Terminal, started: Start) -> None:
    terminal.say(f"Guessed the topics of {counted(started.model.about['documents'], 'document')}.")
    for topic in started.topics:
        if not topic.documents:
            terminal.heading(f"{topic.name}: no document seems to be about it")
            continue
        terminal.heading(f"{topic.name}: about {max(topic.share, 0.01):.0%} of them")
        terminal.say(f"  Their words: {', '.join(topic.words)}")
        for source, text in zip(topic.documents.sources, topic.documents.texts, strict=True):
            terminal.say(f"  {source}")
            terminal.quote(excerpt(text, _FIRST_WORDS))
    terminal.say()
    terminal.say("With no labels, accuracy can't be measured. If these look wrong, try other words.")
