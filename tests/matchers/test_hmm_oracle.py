"""Likelihoods, paths and re-estimation against hmmlearn."""

import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM

from recognizer.hmm.baum_welch import expect
from recognizer.hmm.graphs import STAY
from recognizer.hmm.trellis import ARCS, FINISH, START
from recognizer.matchers.hmm import Hmm
from tests.matchers.toy_speech import WIDTH, say, strings

END = np.full((1, WIDTH), 1000.0)


def peer(models, graph):
    """The graph as hmmlearn's model. That has no final states, so one more state emits an end mark."""
    chances = np.exp(graph.weights(models.transitions).astype(float))
    nodes, ours = np.count_nonzero(chances[0]), models.gaussians
    most = np.diff(ours.first).max()
    model = GMMHMM(nodes + 1, most)
    model.startprob_ = np.append(chances[START, :nodes], 0)
    model.transmat_ = np.zeros((nodes + 1, nodes + 1))
    for arc in range(ARCS):
        np.add.at(model.transmat_, (graph.sources[arc, :nodes], range(nodes)), chances[arc, :nodes])
    model.transmat_[:, nodes] = np.append(chances[FINISH, :nodes], 1)
    model.weights_ = np.zeros((nodes + 1, most))
    model.means_, model.covars_ = np.zeros((nodes + 1, most, WIDTH)), np.ones((nodes + 1, most, WIDTH))
    for node, mixture in enumerate(graph.mixtures[:nodes]):
        own = ours.owners == mixture
        slots = node, slice(own.sum())
        model.weights_[slots], model.means_[slots] = ours.weights[own], ours.means[own]
        model.covars_[slots] = ours.variances[own]
    model.weights_[nodes, 0], model.means_[nodes], model.covars_[nodes] = 1, END, 1 / (2 * np.pi)
    return model


@pytest.fixture(scope="module", params=[Hmm("aurora"), Hmm(gaussians=1, silence=False)], ids=str)
def models(request):
    return request.param.fit(strings(20, pause=6))


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("said", [("two",), ("one", "four", "four"), ("three", "one")])
@pytest.mark.parametrize("mislabelled", [False, True])
def test_likelihood_path_and_occupancy_match(models, said, mislabelled):
    words = ("one",) * len(said) if mislabelled else said
    graph = models.topology.transcripts([words])
    frames = models.standardise(say(said, np.random.default_rng(5), pause=5).frames, 0)
    model, marked = peer(models, graph), np.vstack((frames[:, :WIDTH], END))

    seen = expect(models, [(graph, [frames])])
    assert seen.log_likelihood == pytest.approx(model.score(marked), rel=1e-5)

    [(path, totals)] = models.decode(graph, [frames])
    best, states = model.decode(marked)
    assert totals.max() == pytest.approx(best, rel=1e-5)
    assert path.tolist() == states[:-1].tolist()

    ours, posteriors = models.gaussians, model.predict_proba(marked)[:-1, :-1]
    owned = np.eye(len(ours.first) - 1)
    occupancy = posteriors @ owned[graph.mixtures[: posteriors.shape[1]]]
    counts = seen.counts[:, None]
    sums = seen.sums + counts * ours.means
    squares = seen.squares + 2 * ours.means * sums - counts * ours.means**2
    for power, moment in enumerate((counts * np.ones(WIDTH), sums, squares)):
        assert owned[ours.owners].T @ moment == pytest.approx(occupancy.T @ marked[:-1] ** power, abs=0.02)
    assert seen.moves.sum() == pytest.approx(len(frames), rel=1e-3)
    assert seen.moves[:, STAY].sum() == pytest.approx(np.sum(path[1:] == path[:-1]), abs=3)
