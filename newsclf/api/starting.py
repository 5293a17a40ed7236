"""A first model from topics and a program's unlabelled texts."""

from collections.abc import Iterable, Mapping

from newsclf.api.models import Model
from newsclf.api.values import Texts, documents_of, label_of


def start(texts: Texts, topics: Mapping[str, str | Iterable[str] | None] | Iterable[str] | str) -> Model:
    """Make a model from no labels. Then teach it with `learn`.

    Args:
        texts: Strings, or documents that `read` gave: a few hundred or more, like those to be classified.
        topics: A few words for each name, as in `{"business": ["economy", "shares"]}`, or just the names.
            One topic gives the labels `business` and `other`. Several give just their names.
    """
    from newsclf.training import topics as training

    named = topics.items() if isinstance(topics, Mapping) else [(name, None) for name in _each(topics)]
    started = training.start(documents_of(texts), [(label_of(name), _each(words)) for name, words in named])
    return Model.of(started.model)


def _each(strings: str | Iterable[str] | None) -> list[str]:
    return [] if strings is None else [strings] if isinstance(strings, str) else list(map(label_of, strings))
