"""Finds made-up inputs that a model runs on and shows something with, by trying it."""

import itertools
import re
import time
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from onnxhost.check import CannotRunError
from onnxhost.check.graph import Outline
from onnxhost.check.inputs import Maker, Style, Trial
from onnxhost.check.runtime import Array, Session, Values
from onnxhost.check.sizes import PLANS, SEARCH_START, Layout, Sizes, tensor_within

MOST_ATTEMPTS = 2000
MOST_SECONDS = 60
RANKS = [2, 1, 3, 4, 0]  # for an input that states none
MOST_SWITCH_ELEMENTS = 4
MOST_SWITCHINGS = 64


@dataclass(frozen=True)
class Recipe:
    layout: Layout
    sizes: Sizes
    style: Style


def _complaint(failure: CannotRunError) -> tuple[str, list[int]]:
    """Which failure this is, whatever the sizes, and the sizes that it speaks of."""
    node, _, details = str(failure).rpartition("Status Message:")
    details = re.sub(r"\S+\.(cc|h):\d+", "", details)
    numbers = {int(word): None for word in re.findall(r"\b\d{1,7}\b", details)}
    return node + re.sub(r"[\d\W]+", " ", details), [number for number in numbers if number]


def _is_switch(feed: Array) -> bool:
    """Such as a few scales of noise, or a flag that asks for training or sampling."""
    return 0 < feed.size <= (1 if feed.dtype.kind in "iu" else MOST_SWITCH_ELEMENTS) and feed.dtype.kind != "O"


def _switchings(switches: Mapping[str, Array]) -> Iterator[list[dict[str, Array]]]:
    """The ways to set one element to 0, then two, and so on. The other elements of such an input become 1."""
    places = [(name, index) for name, feed in switches.items() for index in range(feed.size)]
    left = MOST_SWITCHINGS
    for count in range(1, len(places) + 1):
        settings = []
        for zeros in itertools.islice(itertools.combinations(places, count), max(left, count == len(places))):
            settings.append({name: np.ones_like(switches[name]) for name, _ in zeros})
            for name, index in zeros:
                settings[-1][name].flat[index] = 0
        left -= len(settings)
        yield settings


class Search:
    """`session` runs `before`, and `given` has the sizes that the user chose."""

    def __init__(self, session: Session, before: Outline, after: Outline, given: Mapping[str, int], seed: int) -> None:
        self._session, self._outline, self._seed = session, before, seed
        self._inputs = before.inputs | after.inputs
        tensors = [tensor_within(declared) for declared in self._inputs.values()]
        has_ranks = all(tensor is None or tensor.HasField("shape") for tensor in tensors)
        self._layouts = [Layout(before, after, given, rank) for rank in (RANKS[:1] if has_ranks or given else RANKS)]
        self._known: dict[object, CannotRunError | None] = {}

    def _trial(self, recipe: Recipe) -> Trial:
        maker = Maker(self._outline, recipe.layout.shapes(recipe.sizes), recipe.style, self._seed)
        notes = ", ".join(filter(None, [recipe.layout.describe(recipe.sizes), "positive" * recipe.style.is_positive]))
        label = f"random inputs {recipe.style.number}" + (f" ({notes})" if notes else "")
        return Trial(label, {name: maker.value(name, declared) for name, declared in self._inputs.items()})

    def _failure(self, recipe: Recipe) -> CannotRunError | None:
        key = (tuple(recipe.sizes.items()), recipe.style)
        if key not in self._known:
            self._known[key] = None
            try:
                self._session.run(self._trial(recipe).feeds)
            except CannotRunError as failure:
                self._known[key] = CannotRunError(str(failure))  # without the frames, which hold the inputs
        return self._known[key]

    def _second(self, first: Recipe, choices: list[Sizes]) -> Recipe | None:
        recipes = (
            Recipe(first.layout, sizes, replace(first.style, number=2, takes_other_branch=other))
            for other in (True, False)
            for sizes in choices
        )
        return next((recipe for recipe in recipes if not self._failure(recipe)), None)

    def _by_plan(self) -> list[Recipe] | None:
        for is_positive, layout, plans in itertools.product((False, True), self._layouts, PLANS):
            first = Recipe(layout, layout.planned(plans[0]), Style(1, is_positive))
            if not self._failure(first) and (second := self._second(first, [layout.planned(plans[1])])):
                return [first, second]
        return None

    def _by_moves(self) -> Recipe | None:
        """A failure that is new may be a step forward, so the moves from it take turns with the earlier ones."""
        starts = [SEARCH_START, *(first for first, _ in PLANS)]
        queue = deque((layout, iter([layout.planned(plan)])) for plan in starts for layout in self._layouts)
        seen, deadline = set(), time.monotonic() + MOST_SECONDS
        while queue and len(self._known) < MOST_ATTEMPTS and time.monotonic() < deadline:
            layout, moves = queue.popleft()
            if (sizes := next(moves, None)) is None:
                continue
            recipe = Recipe(layout, sizes, Style(1))
            if not (failure := self._failure(recipe)):
                return recipe
            queue.append((layout, moves))
            kind, hints = _complaint(failure)
            if kind not in seen:
                seen.add(kind)
                queue.append((layout, layout.moves(sizes, hints)))
        return None

    def _running(self) -> list[Recipe]:
        if recipes := self._by_plan():
            return recipes
        if first := self._by_moves():
            second = self._second(first, list(first.layout.variations(first.sizes)))
            return [first, second] if second else [first]
        raise next(failure for failure in self._known.values() if failure)

    def _output_size(self, feeds: Values) -> int:
        try:
            return sum(value.size for value in self._session.run(feeds).values() if isinstance(value, np.ndarray))
        except CannotRunError:
            return 0

    def _without_noise(self, trials: list[Trial]) -> Iterator[list[Trial]]:
        """A zero may also cut the output short, and the noise with it, so the longest outputs come first."""
        first, last = trials[0].feeds, trials[-1].feeds
        switches = {
            name: feed
            for name, feed in first.items()
            if isinstance(feed, np.ndarray) and _is_switch(feed) and np.shape(np.asarray(last[name])) == feed.shape
        }
        for settings in _switchings(switches):
            leave_data = [setting for setting in settings if len(setting) < len(first)]
            for setting in sorted(leave_data, key=lambda setting: -self._output_size(first | setting)):
                words = " ".join(f"{name}={value.astype(int).tolist()}" for name, value in setting.items())
                yield [Trial(f"{trial.label} with {words}", trial.feeds | setting) for trial in trials]

    def candidates(self) -> Iterator[list[Trial]]:
        """Lists of trials, the most telling first. The first one runs; CannotRunError is raised if none does."""
        recipes = self._running()
        trials = [self._trial(recipe) for recipe in recipes]
        yield trials
        yield [self._trial(replace(recipe, style=replace(recipe.style, is_positive=True))) for recipe in recipes]
        if self._outline.random_operators:
            yield from self._without_noise(trials)
