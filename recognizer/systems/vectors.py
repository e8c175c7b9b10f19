"""The fixed-length vectors of a corpus, for use with scikit-learn's own tools."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizer.corpora.corpus import Corpus
from recognizer.data.speakers import by_speaker
from recognizer.errors import CorpusError, SpecError
from recognizer.matchers.estimator import vector
from recognizer.quantities import Matrix
from recognizer.systems.given import GivenFeature, named_features
from recognizer.systems.pool import Pool
from recognizer.systems.recipes import DEFAULT_ENDPOINTS
from recognizer.systems.system import System
from recognizer.systems.workspace import Workspace


class Vectors(NamedTuple):
    values: Matrix
    """Shape (recordings, 8 × coefficients)."""
    words: NDArray[np.str_]
    speakers: NDArray[np.str_]
    ids: NDArray[np.str_]


def vectors(
    corpus: Corpus, features: GivenFeature = "mfcc", *, endpoints: str = DEFAULT_ENDPOINTS
) -> Vectors:
    """Return what a scikit-learn estimator is given for each recording of a single word, in that order.

    Args:
        corpus: The recordings.
        features: A front end or a function, with no stage that has to be fitted.
        endpoints: An endpointer.

    Example:
        >>> import recognizer
        >>> recognizer.vectors(recognizer.load_corpus("speechlab/sample")).values.shape
        (200, 192)
    """
    [chain] = System.parse(named_features([features])[0], endpoints=endpoints).chains
    if chain.fitted:
        raise SpecError(f"{chain.fitted[0].name} is fitted for each fold, so {features} has no fixed vectors")
    pool = Pool(by_speaker(r for r in corpus if len(r.words) == 1), Workspace(corpus))
    if not pool.recordings:
        raise CorpusError("there is no recording of a single word")
    columns = zip(*((r.words[0], r.speaker, r.id) for r in pool.recordings), strict=True)
    return Vectors(np.stack(list(map(vector, pool.training(chain)))), *map(np.array, columns))
