"""The method: a few linear models of the same term counts, which err in different places, are stacked.

1. X is 1 + log(count) of each word, bigram and character n-gram (`design.py`).
2. For the documents of one fit, each column gets a scale, idf · (|log-count ratio| + 0.75), and each row is
   divided by about its scaled L2 norm (`training_set.py`).
3. Each component below fits a `BaseModel` to those rows.
4. That is done again without a fold, for each until enough documents have out-of-fold scores. To those,
   `Recipe.stack` fits the blend: a number for each component, and a bias.
5. A blend of linear models is linear, so it becomes one weight for each term (`collapse.py`).

To add a component, write a function like these, and list it in `TEXT` after any that it builds on. Its X and
Y are `data.rows` and `data.targets`, and `Layout` says how its weights are packed. `inspect` shows the blend.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.numeric.stacking import Blend, stack
from newsclf.training.examples import Examples
from newsclf.training.text.features import BaseModel
from newsclf.training.text.hyperparameters import Hyperparameters
from newsclf.training.text.training_set import TrainingSet

Fitted = dict[str, BaseModel]
"""The components so far, by name."""


def embeddings(data: TrainingSet, fitted: Fitted) -> BaseModel:
    """Logistic regression on the sum of a document's pretrained word vectors, with SIF weighting.

    It gives a weight to words that training never saw.
    """
    return data.fit_embeddings()


def nbsvm(data: TrainingSet, fitted: Fitted) -> BaseModel:
    """Logistic regression on tf-idf, scaled by naive Bayes' log-count ratios (Wang and Manning 2012).

    Where the embeddings came first, it starts from part of their score, so it learns what the lexicon lacks.
    """
    head_start = (
        data.params.head_start * data.rows.scores(fitted["embeddings"]) if "embeddings" in fitted else 0
    )
    return data.fit_terms(data.scale, offset=head_start)


def naive_bayes(data: TrainingSet, fitted: Fitted) -> BaseModel:
    """The log-count ratios of words and bigrams as they are, with the rare ones trusted most."""
    trust = (data.idf / data.idf.max()) ** data.params.bayes_idf_power * data.design.is_term
    return BaseModel(term_weights=data.bayes_weights * data.layout.by_column(trust))


class Component(NamedTuple):
    name: str
    fit: Callable[[TrainingSet, Fitted], BaseModel]
    weight: float = 0.0
    """Its default in the blend, which stacking moves as far as the out-of-fold scores justify."""


@dataclass(frozen=True)
class Recipe:
    components: tuple[Component, ...]
    params: Hyperparameters = field(default_factory=Hyperparameters)
    fixed_ratios: bool = False
    """Whether the components' weights are only scaled together, as in Platt scaling."""

    def __post_init__(self) -> None:
        if len({component.name for component in self.components}) < len(self.components):
            raise ValueError("Each component needs a name of its own.")

    @property
    def default_blend(self) -> Blend:
        return Blend(np.array([component.weight for component in self.components]))

    def fit(self, data: TrainingSet) -> list[BaseModel]:
        fitted: Fitted = {}
        for name, fit, _ in self.components:
            model = fit(data, fitted)
            if (weights := model.term_weights) is not None:
                if weights.shape != data.layout.shape:
                    raise ValueError(f"{name} must give weights that are packed as its `Layout` says.")
                model = replace(model, term_weights=weights * data.has_weight)
            fitted[name] = model
        return list(fitted.values())

    def stack(self, base_scores: Floats, examples: Examples, rows: Integers) -> Blend:
        """Fit the blend to the out-of-fold scores of these examples."""
        default, targets, counts = self.default_blend, examples.targets(rows), examples.weights_of(rows)
        if not self.fixed_ratios:
            return stack(base_scores, targets, examples.output, default, examples.prior, counts)
        summed = default.apply(base_scores)[None]
        scaling = stack(summed, targets, examples.output, Blend(np.ones(1)), examples.prior, counts)
        return Blend(default.weights * scaling.weights, scaling.bias)


TEXT = Recipe(
    (
        Component("embeddings", embeddings, weight=2.5),
        Component("NBSVM", nbsvm, weight=1.2),
        Component("naive Bayes", naive_bayes),
    )
)
