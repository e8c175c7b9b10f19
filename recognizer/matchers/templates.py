"""What the matchers that keep every example as a template share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.data.examples import CANDIDATES, Example, ExclusionMask, Hypothesis, Indices
from recognizer.data.frames import Frames
from recognizer.dtw.rules import Rules
from recognizer.dtw.warping import Warping, align
from recognizer.imports import IMPORT_LOCK
from recognizer.matchers import Matcher, Model
from recognizer.quantities import Matrix
from recognizer.registry import saveable

MAX_BLOCK_CELLS = 10_000_000
"""How many distances are held at once. Within one block, a symmetric distance is computed once."""
SHARD_TEMPLATES = 4096
"""How many templates are packed at once, since packing makes two passing copies of them."""
CLOSE_CALL = 5e-4
"""Rounding frames to 16 bits moves a mean cosine distance by about 1e-5, so it cannot overturn this lead."""


@dataclass(frozen=True)
class TemplateMatcher(Matcher):
    """A subclass gives its `rules`, and may change what is warped and how a word's templates are scored."""

    @property
    def rules(self) -> Rules:
        raise NotImplementedError

    @property
    def neighbours(self) -> int:
        """A word costs the mean distance of this many of its nearest templates, or of all that it has."""
        return 1

    @property
    def bounded(self) -> bool:
        """Whether its costs are mean cosine distances, which have one scale whatever the feature."""
        return False

    def vectors(self, frames: Frames) -> Matrix:
        """Return the sequence that stands for a recording."""
        return frames.values

    def tie_break(self, distances: Matrix) -> float:
        """Return a number from a word's distances. Of words that cost the same, the least number wins."""
        return 0.0

    def distances(self, tests: Sequence[Frames], templates: Sequence[Frames]) -> Matrix:
        """Return shape (tests, templates), float32, infinite where no path exists."""
        matrix = np.empty((len(tests), len(templates)), np.float32)
        if matrix.size:
            for rows, block in Templates(self, templates).distances(tests):
                matrix[rows] = block
        return matrix

    def alignment(self, test: Frames, template: Frames) -> Warping:
        """Return the path behind one of `distances`, as indices of the frames given."""
        return align(self.rules, self.vectors(test), self.vectors(template))

    def fit(self, examples: Sequence[Example]) -> Model:
        return TemplateModel(self, examples)


class Templates:
    """Recordings packed once for the kernel."""

    def __init__(
        self, matcher: TemplateMatcher, templates: Sequence[Frames], *, rounded: bool = False
    ) -> None:
        with IMPORT_LOCK:
            from recognizer.dtw.packing import Joined, Packed

        self._matcher = matcher
        self._index = {frames: index for index, frames in enumerate(templates)}
        self._count = len(templates)
        shards = (templates[k : k + SHARD_TEMPLATES] for k in range(0, len(templates), SHARD_TEMPLATES))
        self._shards = [
            Packed(Joined.of(list(map(matcher.vectors, shard))), matcher.rules, rounded=rounded)
            for shard in shards
        ]

    def distances(
        self, tests: Sequence[Frames], mask: ExclusionMask | None = None
    ) -> Iterator[tuple[slice, Matrix]]:
        """Yield the distance matrix, some rows at a time. Pairs that the mask excludes are infinite."""
        with IMPORT_LOCK:
            from recognizer.dtw.packing import Joined

        height = max(1, MAX_BLOCK_CELLS // self._count)
        for top in range(0, len(tests), height):
            rows = slice(top, top + height)
            queries = Joined.of([self._matcher.vectors(frames) for frames in tests[rows]])
            allowed = None if mask is None else mask.allowed(rows)
            own = [self._index.get(frames, -1) for frames in tests[rows]]
            if len(self._shards) == 1 and -1 not in own and len(set(own)) == len(own):
                block = self._shards[0].costs_among(queries, np.array(own), allowed)
            else:
                cuts = range(SHARD_TEMPLATES, self._count, SHARD_TEMPLATES)
                needs = [None] * len(self._shards) if allowed is None else np.hsplit(allowed, cuts)
                block = np.hstack(
                    [s.costs(queries, need) for s, need in zip(self._shards, needs, strict=True)]
                )
            yield rows, block if allowed is None else np.where(allowed, block, np.inf)


@saveable("templates")
@dataclass(eq=False)
class TemplateModel:
    matcher: TemplateMatcher
    examples: Sequence[Example]
    places: Indices | None = None
    """If these are only some of the examples that the matcher was given, the index of each among those."""

    def __post_init__(self) -> None:
        if self.places is not None and self.places.shape != (len(self.examples),):
            raise ValueError("the templates and their places do not fit together")
        recordings = [example.frames for example in self.examples]
        self.templates = Templates(self.matcher, recordings, rounded=self.matcher.bounded)
        columns: dict[str, list[int]] = {}
        for index, example in enumerate(self.examples):
            columns.setdefault(example.words[0], []).append(index)
        self.words = sorted(columns)
        self._columns = [np.array(columns[word]) for word in self.words]
        sizes = np.array(list(map(len, self._columns)))
        alike = (np.flatnonzero(sizes == size) for size in set(sizes.tolist()))
        self._tables = [(words, np.stack([self._columns[word] for word in words])) for words in alike]
        """Words with equally many templates, and a row of those for each."""

    def recognise(self, tests: Sequence[Frames], mask: ExclusionMask | None = None) -> list[Hypothesis]:
        hypotheses = []
        for rows, distances in self.templates.distances(tests, mask):
            costs = self.word_costs(distances)
            if self.matcher.bounded:
                self._rescore_close_calls(tests[rows], distances, costs)
            hypotheses += self._decide(distances, costs)
        return hypotheses

    def place(self, template: int) -> int:
        """Return a template's index among the examples that the matcher was given."""
        return int(template if self.places is None else self.places[template])

    def word_costs(self, distances: Matrix) -> Matrix:
        """Reduce shape (tests, templates) to (tests, `words`)."""
        count = self.matcher.neighbours
        costs = np.empty((len(distances), len(self.words)))
        for words, columns in self._tables:
            own = distances.take(columns, axis=1)
            if count == 1:
                costs[:, words] = own.min(axis=2)
                continue
            own.sort()
            found = np.isfinite(nearest := own[..., :count])
            found[..., 0] = True
            costs[:, words] = nearest.sum(axis=2, where=found, dtype=np.float64) / found.sum(axis=2)
        return costs

    def _rescore_close_calls(self, tests: Sequence[Frames], distances: Matrix, costs: Matrix) -> None:
        """Where words nearly tie for best, compute the deciding distances again without rounding."""
        close = costs < costs.min(axis=1, keepdims=True) + CLOSE_CALL
        for row in np.flatnonzero(close.sum(axis=1) > 1).tolist():
            deciding: list[int] = []
            for word in np.flatnonzero(close[row]).tolist():
                own = distances[row, columns := self._columns[word]]
                furthest = np.sort(own)[: self.matcher.neighbours][-1]
                deciding += columns[own < furthest + CLOSE_CALL].tolist()
            templates = [self.examples[column].frames for column in deciding]
            distances[row, deciding] = self.matcher.distances([tests[row]], templates)[0]
            costs[row] = self.word_costs(distances[row, None])[0]

    def _decide(self, distances: Matrix, costs: Matrix) -> list[Hypothesis]:
        ranking, ranked = costs.argsort(kind="stable"), np.sort(costs)
        for row in np.flatnonzero((ranked[:, :1] == ranked[:, 1:2]).any(axis=1)).tolist():
            ties = [self._tie_break(distances[row], word) for word in range(len(self.words))]
            ranking[row] = np.lexsort((ties, costs[row]))
        nearest = np.empty(len(costs), np.intp)
        for word in set(ranking[:, 0].tolist()):
            rows, columns = np.flatnonzero(ranking[:, 0] == word), self._columns[word]
            nearest[rows] = columns[distances[rows[:, None], columns].argmin(axis=1)]
        hypotheses = []
        few = ranking[:, :CANDIDATES].tolist(), ranked[:, :CANDIDATES].tolist()
        for words, lowest, template, all_costs in zip(*few, nearest.tolist(), costs, strict=True):
            best = tuple(
                (self.words[w], cost) for w, cost in zip(words, lowest, strict=True) if cost < np.inf
            )
            hypotheses.append(
                Hypothesis((best[0][0],), best, self.place(template), all_costs) if best else Hypothesis(())
            )
        return hypotheses

    def _tie_break(self, distances: Matrix, word: int) -> float:
        own = distances[self._columns[word]]
        return self.matcher.tie_break(own[np.isfinite(own)])
