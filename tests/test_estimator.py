"""`newsclf.Classifier`, with real pandas and scikit-learn."""

import csv
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import InputTags
from sklearn.utils.estimator_checks import estimator_checks_generator
from sklearn.utils.validation import validate_data

import newsclf

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
WORDS = ["goal derby", "bank shares", "beach hotel"]
TEXTS = [f"{words} {letter * 3}" for letter in "abcdefghijkl" for words in WORDS]

LETTERS = str.maketrans("-0123456789", "mabdefghjkl")
NOT_FOR_TEXT = (
    "n_features_in",  # a text has no fixed number of features
    "sample_weight_equivalence",  # a repeated text also counts as commoner, and in the folds
    "all_zero_sample_weights_error",  # these two ask for scikit-learn's wording
    "one_label_sample_weights",
)


class OnWords(newsclf.Classifier):
    """scikit-learn's checks come with rows of numbers, which this spells out as texts."""

    def fit(self, X, y, sample_weight=None):
        super().fit(spelt(validate_data(self, X)), y, sample_weight)
        validate_data(self, X)  # A fit on texts keeps no number of features, and the checks expect one.
        return self

    def _judged(self, X):
        return super()._judged(spelt(validate_data(self, X, reset=False)))

    def __sklearn_tags__(self):
        return replace(super().__sklearn_tags__(), input_tags=InputTags())


def spelt(rows):
    return [
        " ".join(f"c{at}is{round(2 * float(cell))}".translate(LETTERS) for at, cell in enumerate(row))
        for row in rows
    ]


CHECKS = [check for _, check in estimator_checks_generator(OnWords())]


@pytest.mark.parametrize(
    "check",
    [check for check in CHECKS if not any(name in check.func.__name__ for name in NOT_FOR_TEXT)],
    ids=lambda check: check.func.__name__,
)
def test_scikit_learns_own_checks(check):
    check(OnWords(jobs=1))


@pytest.fixture(scope="module")
def news():
    return pd.read_csv(ROOT / "corpora/sports/en-news.tsv", sep="\t", quoting=csv.QUOTE_NONE).iloc[::3]


def test_it_works_in_pipelines_and_searches(news):
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame[["text"]]), newsclf.Classifier())
    assert cross_val_score(pipeline, news, news.label, cv=3, scoring="roc_auc").mean() > 0.85
    search = GridSearchCV(pipeline, {"classifier__penalty": [0.01, 1]}, cv=2, scoring="neg_log_loss")
    assert search.fit(news, news.label).score(news, news.label) > -0.3
    calibrated = CalibratedClassifierCV(newsclf.Classifier(), cv=2).fit(list(news.text), news.label)
    assert list(calibrated.predict(["The coach won the match"])) == ["sports"]


def test_it_is_the_model_that_train_gives(news):
    weights = np.arange(len(news)) % 3 + 1
    fitted = pickle.loads(pickle.dumps(newsclf.Classifier().fit(news.text, news.label, weights)))
    results = newsclf.train(news.text, news.label, weights).classify_many(news.text)
    assert fitted.model_.classify_many(news.text) == results
    assert fitted.predict_proba(news.text).tolist() == [list(one.probabilities.values()) for one in results]
    with pytest.raises(NotFittedError):
        clone(fitted).predict(news.text)


@pytest.mark.parametrize(
    "classes",
    [
        [True, False],
        [10, 9, -1],
        [2.0, 1.0],
        ["spam", "zebra"],
        ["Spam", "spam", " "],
        ["a", "a|b", "b"],
    ],
    ids=str,
)
def test_it_always_predicts_a_class_as_it_was_given(classes):
    texts = [text for row, text in enumerate(TEXTS) if row % 3 < len(classes)]
    fitted = newsclf.Classifier().fit(iter(texts), classes * 12)
    asked = [*WORDS[: len(classes)], "", None, pd.NA, "ზზზ"]
    predicted, chances = fitted.predict(asked), fitted.predict_proba(asked)
    assert fitted.classes_.tolist() == sorted(classes)
    assert predicted.dtype == np.array(classes).dtype
    assert predicted[: len(classes)].tolist() == classes
    assert predicted.tolist() == fitted.classes_[chances.argmax(axis=1)].tolist()
    assert chances.sum(axis=1) == pytest.approx(1)
    scores = fitted.decision_function(asked)
    chosen = scores.argmax(axis=1) if len(classes) > 2 else (scores > 0).astype(int)
    assert predicted.tolist() == fitted.classes_[chosen].tolist()


def test_a_missing_class_is_left_out_and_an_unweighted_one_is_never_given():
    y = pd.Series([1, 2, 3] * 12, dtype="Int64").mask(np.arange(36) == 0)
    with pytest.warns(UserWarning, match="Left out 1 record"):
        fitted = newsclf.Classifier().fit(TEXTS, y, [1, 0, 1] * 12)
    assert fitted.classes_.tolist() == [1, 2, 3]
    assert fitted.predict(WORDS[::2]).tolist() == [1, 3]
    assert not fitted.predict_proba(WORDS)[:, 1].any()


def test_a_budget_moves_the_threshold_for_the_class_that_is_named(news):
    fitted = newsclf.Classifier(positive="other", max_false_positives=0.02).fit(news.text, news.label)
    unsure = [text[:25] for text in news.text]
    is_other = fitted.predict(unsure) == "other"
    assert is_other.sum() < (fitted.predict_proba(unsure)[:, 0] > 0.5).sum()
    assert is_other.tolist() == (fitted.decision_function(unsure) < 0).tolist()


def test_tags_are_columns_of_0_and_1():
    y = np.array([[1, 0], [1, 1], [0, 0]] * 12)
    assert newsclf.Classifier().fit(TEXTS, y).predict(WORDS).tolist() == y[:3].tolist()


@pytest.mark.parametrize("classes", [2, 3])
def test_after_a_vectorizer_it_is_logistic_regression_on_the_counts(news, classes):
    y = news.label.mask((np.arange(len(news)) % 5 == 0) & (classes == 3), "mixed")
    weights = np.arange(len(news)) % 3 + 1
    ours = make_pipeline(CountVectorizer(), newsclf.Classifier())
    theirs = make_pipeline(CountVectorizer(), LogisticRegression(tol=1e-10, max_iter=2000))
    ours.fit(news.text, y, classifier__sample_weight=weights)
    theirs.fit(news.text, y, logisticregression__sample_weight=weights)
    assert ours[-1].coef_ == pytest.approx(theirs[-1].coef_, abs=2e-3)
    assert ours[-1].intercept_ == pytest.approx(theirs[-1].intercept_, abs=2e-3)
    for method in ("predict_proba", "decision_function"):
        assert getattr(ours, method)(TEXTS) == pytest.approx(getattr(theirs, method)(TEXTS), abs=5e-3)
    assert ours.predict(news.text).tolist() == theirs.predict(news.text).tolist()


@pytest.mark.parametrize("options", [{"solver": "batch"}, {"solver": "decaying"}, {"plain": True}], ids=str)
def test_a_sparse_matrix_takes_tags_missing_classes_and_each_solver(options):
    counts, tags = CountVectorizer().fit_transform(TEXTS), np.array([[1, 0], [1, 1], [0, 0]] * 12)
    assert newsclf.Classifier(**options).fit(counts, tags).predict(counts).tolist() == tags.tolist()
    fitted = newsclf.Classifier(**options).fit(counts, ["a", None, "c"] * 12)
    assert fitted.predict(counts[[0, 2]]).tolist() == ["a", "c"]
    assert fitted.predict_proba(counts[[1]])[0] == pytest.approx([0.5, 0.5], abs=0.1)


def test_a_refit_leaves_nothing_of_the_earlier_fit():
    counts, y = CountVectorizer().fit_transform(TEXTS), list("abc") * 12
    fitted = newsclf.Classifier().fit(TEXTS, y).fit(counts, y)
    assert not hasattr(fitted, "model_")
    with pytest.raises(ValueError, match="features"):
        fitted.predict(counts[:, :3])
    assert fitted.fit(TEXTS, y).predict(WORDS).tolist() == list("abc")
    assert not hasattr(fitted, "coef_") and not hasattr(fitted, "n_features_in_")
    with pytest.raises(ValueError, match="needs the texts themselves"):
        newsclf.Classifier(max_false_positives=0.01).fit(counts, [0, 1] * 18)
    with pytest.raises(ValueError, match="at most one class"):
        fitted.fit(TEXTS, ["a"] * 36)
    with pytest.raises(NotFittedError):
        fitted.predict(WORDS)


def test_a_column_of_huge_numbers_does_not_stop_the_fit_of_the_others(news):
    counts = CountVectorizer().fit_transform(news.text)
    stamps = 2e9 + 1e6 * np.random.default_rng(0).random((len(news), 1))
    both = sparse.hstack([counts, stamps], format="csr")
    alone, beside = (newsclf.Classifier().fit(X, news.label).predict_proba(X) for X in (counts, both))
    assert beside == pytest.approx(alone, abs=0.05)
