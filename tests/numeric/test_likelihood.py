"""The likelihood and what stands on it, against slower and independent ways to the same numbers."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from newsclf.core.document import Documents
from newsclf.core.labels import Labels, Tags
from newsclf.core.settings import Settings
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.logistic import sigmoid, softmax
from newsclf.numeric.metrics import area_under_curve, calibration_error, interval, threshold_for_budget
from newsclf.numeric.newton import newton
from newsclf.numeric.outputs import BINARY, MULTILABEL, SOFTMAX
from newsclf.numeric.stacking import Blend, stack
from newsclf.terms import lexicon
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training.examples import Examples
from newsclf.training.folds import split
from newsclf.training.text.design import Design
from newsclf.training.text.embeddings import Embeddings
from newsclf.training.text.features import ScaledRows
from newsclf.training.text.hyperparameters import Hyperparameters
from newsclf.training.text.training_set import TrainingSet

ROWS = 30


def output_of(labels):
    return BINARY if labels == 2 else SOFTMAX


def targets_of(answers, labels):
    return output_of(labels).targets(answers, labels).astype(float)


def label_scores(scores):
    return np.pad(scores, ((0, 0), (int(scores.shape[1] == 1), 0)))


def stacked(base_scores, answers, labels):
    default = Blend(np.eye(len(base_scores))[0])
    return stack(
        base_scores, targets_of(answers, labels), output_of(labels), default, np.zeros(base_scores.shape[2])
    )


def text_features(random, answers, labels, common_from=0):
    """Two blocks of 5 words, which share 4 n-grams, and 3 bigrams. Every document holds the first word."""
    counts = random.poisson([1, 1, 0.2, 1, 0.15, 1, 0.2, 0.1], (ROWS, 8)).astype(np.float32)
    counts[:, 0] = 1
    char_ngrams = sparse.csr_array(random.poisson(0.5, (5, 4)).astype(np.float32))
    vocabulary = Vocabulary(list("vwxyz"), np.array([[1, 2], [2, 3], [3, 4]]), list("abcd"))
    examples = Examples(
        Documents([""] * ROWS), answers, (Tags if answers.ndim > 1 else Labels)(tuple("abcd"[:labels]))
    )
    embeddings = Embeddings(lexicon.load(()), np.zeros(8), sparse.csr_array((8, 0)), np.zeros((0, 0)))
    df = (counts > 0).sum(axis=0)
    is_common = np.append(df, char_ngrams.T @ df[:5]) >= common_from
    design = Design(examples, vocabulary, char_ngrams, embeddings, is_common, min_df=1, cost=0)
    blocks = [design.block(rows, sparse.csr_array(counts[rows])) for rows in np.split(np.arange(ROWS), [18])]
    data = TrainingSet(design, blocks, Hyperparameters(), Settings())
    return ScaledRows(data.rows, (data.scale + data.layout.pack(0, 0, bias=0.1)).astype(float))


@pytest.fixture(params=[2, 4], ids=["sigmoid", "softmax"])
def labels(request):
    return request.param


@pytest.fixture(params=[BINARY, SOFTMAX, MULTILABEL], ids=["sigmoid", "softmax", "tags"])
def output(request):
    return request.param


@pytest.fixture(params=["dense", "sparse", "text", "text with rare terms"])
def problem(request, output):
    """A likelihood, and weights that are nowhere near its top."""
    random = np.random.default_rng(0)
    labels = 2 if output is BINARY else 4
    answers = (
        random.random((ROWS, labels)) < 0.4 if output is MULTILABEL else random.integers(labels, size=ROWS)
    )
    targets = output.targets(answers, labels).astype(float)
    features = {
        "dense": Matrix(random.normal(size=(ROWS, 5))),
        "sparse": Matrix(sparse.csr_array(random.poisson(0.5, (ROWS, 7)))),
        "text": text_features(random, answers, labels),
        "text with rare terms": text_features(random, answers, labels, common_from=12),
    }[request.param]
    likelihood = Likelihood(
        features, targets, output, 0.3, random.normal(size=targets.shape[1]), random.uniform(0, 3, ROWS)
    )
    return likelihood, random.normal(size=likelihood.zeros().shape)


def value_at(likelihood, weights):
    return likelihood.value(weights, likelihood.scores(weights))


def gradient_at(likelihood, weights):
    return likelihood.gradient(weights, likelihood.output.probabilities(likelihood.scores(weights)))


def test_the_gradient_is_the_slope_of_the_value(problem):
    likelihood, weights = problem
    nudges = 1e-5 * np.eye(weights.size).reshape(-1, *weights.shape)
    slopes = [(value_at(likelihood, weights + h) - value_at(likelihood, weights - h)) / 2e-5 for h in nudges]
    assert gradient_at(likelihood, weights).ravel() == pytest.approx(slopes, abs=1e-6)


def test_the_curvature_is_the_fall_of_the_gradient(problem):
    likelihood, weights = problem
    direction = np.random.default_rng(1).normal(size=weights.shape)
    before, after = (gradient_at(likelihood, weights + h * direction) for h in (-1e-5, 1e-5))
    moves, probabilities = (
        likelihood.features.times(direction),
        likelihood.output.probabilities(likelihood.scores(weights)),
    )
    product = likelihood.hessian_times(direction, moves, probabilities)
    assert product == pytest.approx((before - after) / 2e-5, abs=1e-6)


@pytest.mark.parametrize("problem", ["dense", "sparse", "text"], indirect=True)
def test_the_value_is_what_a_loop_over_the_rows_gives(problem):
    likelihood, weights = problem
    matrix, scale = likelihood.features.rows()
    total = -0.3 / 2 * sum(weight**2 for weight in weights[:-1].flat)
    for row, target, count in zip(
        matrix.toarray(), likelihood.targets, likelihood.sample_weights, strict=True
    ):
        odds = [
            math.exp(sum(x * w for x, w in zip(row, column, strict=True)) + offset)
            for column, offset in zip((weights * scale).T, likelihood.offset, strict=True)
        ]
        if likelihood.output is SOFTMAX:
            total += count * math.log(odds[target.argmax()] / sum(odds))
        else:
            total += count * sum(
                math.log((o if t else 1) / (1 + o)) for o, t in zip(odds, target, strict=True)
            )
    assert value_at(likelihood, weights) == pytest.approx(total)


def test_newton_finds_the_optimum_that_scikit_learn_does(labels):
    random = np.random.default_rng(2)
    values = random.normal(size=(200, 4))
    answers = (values @ random.normal(size=(4, labels)) + random.gumbel(size=(200, labels))).argmax(axis=1)
    likelihood = Likelihood(Matrix(values), targets_of(answers, labels), output_of(labels), penalty=2.0)
    fit = newton(likelihood, Ascent())
    peer = LogisticRegression(C=0.5, tol=1e-10, solver="newton-cg").fit(values, answers)
    assert fit.converged
    assert fit.weights[:-1] == pytest.approx(peer.coef_.T, abs=1e-5)
    probabilities = softmax(label_scores(likelihood.scores(fit.weights)))
    assert probabilities == pytest.approx(peer.predict_proba(values), abs=1e-5)


@pytest.mark.parametrize("inner_steps", [1, 3])
def test_few_inner_steps_and_any_guess_at_the_curvature_reach_the_same_top(problem, inner_steps):
    likelihood, noise = problem
    likelihood = replace(likelihood, penalty=3.0)
    fit = newton(replace(likelihood, preconditioner=np.exp(noise / 2)), Ascent(2000, inner_steps=inner_steps))
    assert (np.diff(fit.history) > -1e-9).all()
    assert value_at(likelihood, fit.weights) == pytest.approx(
        newton(likelihood, Ascent()).history[-1], abs=1e-6
    )


def test_newton_recovers_from_a_start_that_is_sure_and_wrong():
    values = np.random.default_rng(4).normal(size=(50, 2))
    targets = targets_of((values[:, 0] > 0).astype(int), 2)
    likelihood = Likelihood(Matrix(values), targets, BINARY, 0.01, offset=40 - 80 * targets)
    assert np.abs(gradient_at(likelihood, newton(likelihood, Ascent()).weights)).max() < 1e-5


def test_rare_tags_share_what_stacking_learns_of_their_rarity():
    """The scores of the rare half are 2 too low, and no one of those tags has the examples to show it."""
    random = np.random.default_rng(5)
    prior = np.repeat([-2, -7], 40).astype(np.float32)
    truth = (prior + 2 * random.normal(size=(600, 80))).astype(np.float32)
    targets = (random.random(truth.shape) < sigmoid(truth)).astype(np.float32)
    shy = (truth - 2 * (prior < -5)).astype(np.float32)[None]
    misses = (stack(shy, targets, MULTILABEL, Blend(np.ones(1)), prior).apply(shy) - truth).mean(axis=0)
    assert np.abs(misses[40:]).mean() < 0.3


def test_a_sample_weight_is_so_many_repeats():
    random = np.random.default_rng(3)
    values, targets = random.normal(size=(40, 3)), targets_of(random.integers(2, size=40), 2)
    counts = random.integers(4, size=40)
    repeated = Likelihood(Matrix(values.repeat(counts, axis=0)), targets.repeat(counts, axis=0), BINARY, 1.0)
    weighted = Likelihood(Matrix(values), targets, BINARY, 1.0, sample_weights=counts.astype(float))
    assert newton(weighted, Ascent()).weights == pytest.approx(newton(repeated, Ascent()).weights, abs=1e-6)


@given(st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=5).filter(lambda row: len(row) != 2))
def test_any_scores_give_probabilities_without_overflow(row):
    scores = np.array([row])
    with np.errstate(over="raise", invalid="raise"):
        assert softmax(label_scores(scores)).sum() == pytest.approx(1)
        assert output_of(len(row) + 1).log_partition(scores)[0] == pytest.approx(
            np.logaddexp.reduce(label_scores(scores)[0])
        )


@given(st.lists(st.floats(-15, 15), min_size=3, max_size=6))
def test_one_label_against_the_rest_is_a_sigmoid(row):
    scores = np.array([row])
    assert sigmoid(SOFTMAX.log_odds(scores, 1))[0] == pytest.approx(softmax(scores)[0, 1])


def test_stacking_undoes_overconfidence_and_ignores_an_input_of_noise(labels):
    random = np.random.default_rng(4)
    true = 2 * random.normal(size=(5000, 1 if labels == 2 else labels))
    answers = (label_scores(true) + random.gumbel(size=(5000, labels))).argmax(axis=1)
    inputs = np.stack([4 * true + np.arange(1, true.shape[1] + 1), random.normal(size=true.shape)])
    probabilities = output_of(labels).probabilities
    blend = stacked(inputs, answers, labels)
    assert blend.weights == pytest.approx([0.25, 0], abs=0.06)
    assert np.abs(probabilities(blend.apply(inputs)) - probabilities(true)).mean() < 0.015


def test_stacking_never_turns_scores_upside_down():
    answers = np.arange(200) % 2
    assert stacked((1.0 - 2 * answers)[None, :, None], answers, 2).weights[0] > 0


def test_a_few_right_answers_are_not_certainty():
    answers = np.arange(20) % 2
    inputs = (2.0 * answers - 1)[None, :, None]
    assert 0.8 < sigmoid(stacked(inputs, answers, 2).apply(inputs)).max() < 0.95


@given(st.lists(st.tuples(st.integers(-4, 4), st.booleans()), min_size=1, max_size=40))
def test_the_area_under_the_curve_is_scikit_learns(pairs):
    scores, positive = map(np.array, zip(*pairs, strict=True))
    area = area_under_curve(scores.astype(float), positive)
    assert area == (pytest.approx(roc_auc_score(positive, scores)) if len(set(positive)) == 2 else None)


@given(st.integers(0, 300), st.integers(1, 300))
def test_the_interval_is_wilsons(part, rest):
    wilson = stats.binomtest(part, part + rest).proportion_ci(method="wilson")
    assert interval(part, part + rest) == pytest.approx(tuple(wilson), abs=1e-6)


def test_the_calibration_error_weighs_each_tenth_by_its_size():
    confidence = np.array([0.95, 0.95, 1.0, 0.55])
    error = calibration_error(confidence, np.array([True, False, True, True]))
    assert error == pytest.approx((3 * (2.9 / 3 - 2 / 3) + 0.45) / 4)


@given(st.lists(st.integers(-50, 50), min_size=1, max_size=200), st.floats(0.001, 0.9))
def test_a_threshold_flags_no_more_negatives_than_its_budget(negatives, budget):
    scores = np.array(negatives, float)
    assert (scores >= threshold_for_budget(scores, budget)).mean() <= budget


def dealt(records, folds):
    answers, contents = np.array(records).T
    return split(answers, contents.astype(np.uint64), (contents // 3).astype(np.uint64), folds)


RECORDS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 90)), min_size=1, max_size=60)


@given(RECORDS, st.integers(2, 6))
def test_folds_hold_every_row_once_and_copies_together(records, folds):
    found = dealt(records, folds)
    assert sorted(np.concatenate(found)) == list(range(len(records)))
    groups = [{records[row][1] // 3 for row in rows} for rows in found]
    assert all(groups)
    assert sum(map(len, groups)) == len(set.union(*groups))


@given(RECORDS, st.randoms())
def test_folds_ignore_the_order_of_the_rows(records, random):
    shuffled = random.sample(records, len(records))
    first, second = (
        [[given[row] for row in rows] for rows in dealt(given, 3)] for given in (records, shuffled)
    )
    assert first == second


@given(st.lists(st.integers(0, 2), min_size=5, max_size=60))
def test_folds_share_each_label_evenly(answers):
    found = dealt([(answer, 3 * row) for row, answer in enumerate(answers)], 5)
    counts = np.array([np.bincount(np.array(answers)[rows], minlength=3) for rows in found])
    assert np.ptp(counts, axis=0).max() <= 1
