"""Sampling, so that other load on the machine weighs on each contender alike."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import TypeVar

Sample = TypeVar("Sample")


def take_turns(
    ways: Mapping[str, Callable[[], Sample]], rounds: int, *, warm_up: bool = True
) -> dict[str, list[Sample]]:
    """One sample of each way in each round, in shuffled order."""
    order = random.Random(1)
    samples: dict[str, list[Sample]] = {name: [] for name in ways}
    for _ in range(warm_up + rounds):
        for name in order.sample(list(ways), len(ways)):
            samples[name].append(ways[name]())
    return {name: its[warm_up:] for name, its in samples.items()}


def repeat(measure: Callable[[], Sample], most: int, seconds: float) -> list[Sample]:
    """At least one sample, and more until either bound is reached."""
    deadline = time.perf_counter() + seconds
    samples = [measure()]
    while len(samples) < most and time.perf_counter() < deadline:
        samples.append(measure())
    return samples


def paired_ratio(own: Sequence[float], baseline: Sequence[float]) -> float:
    """The median of the ratios within rounds, which a busy moment moves least."""
    return median(it / base for it, base in zip(own, baseline, strict=True))


def paired_difference(own: Sequence[float], baseline: Sequence[float]) -> float:
    return median(it - base for it, base in zip(own, baseline, strict=True))
