"""Many small nets at once, beside JAX. Each has its own weights, cases, step size and momentum."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import jax
import numpy as np

from timing import best_time

NETS = 128
CHECKED_STEPS = 20
# The layers, the cases in a step, and the least ratio to JAX that we accept.
SHAPES = [
    ((2, 4, 1), 4, 12),
    ((4, 2, 4), 4, 8),
    ((10, 10, 10), 20, 5.5),
    ((54, 24, 2), 25, 3),
    ((54, 24, 2), 1, 2.5),
]


def error_of(parameters: list[Any], states: Any, targets: Any, product: Callable[[Any, Any], Any]) -> Any:
    layers = len(parameters) // 2
    for weights, biases in zip(parameters[:layers], parameters[layers:], strict=True):
        states = jax.nn.sigmoid(product(states, weights) + biases)
    return 0.5 * ((states - targets) ** 2).sum()


def jax_forms(arrays: list[np.ndarray], steps: int) -> list[tuple[Callable[[], Any], float]]:
    """For `vmap` and for a layout with the nets last: a call that makes so many steps, and the checked error."""

    def train(steps: int, product: Any, rules: Any, inputs: Any, targets: Any, *parameters: Any) -> Any:
        def step(state: Any, _: None) -> Any:
            slopes = jax.grad(error_of)(state[0], inputs, targets, product)
            velocities = jax.tree.map(lambda old, slope: rules[1] * old - rules[0] * slope, state[1], slopes)
            return (jax.tree.map(jax.numpy.add, state[0], velocities), velocities), None

        start = list(parameters), [0 * values for values in parameters]
        return error_of(jax.lax.scan(step, start, length=steps)[0][0], inputs, targets, product)

    def by_lanes(states: Any, weights: Any) -> Any:
        return (states[:, :, None] * weights).sum(axis=1)

    def mapped(steps: int) -> Callable[[], Any]:
        run = jax.jit(jax.vmap(lambda *own: train(steps, jax.numpy.matmul, *own)))
        values = [jax.numpy.asarray(array) for array in arrays]
        return lambda: run(*values).block_until_ready()

    def nets_last(steps: int) -> Callable[[], Any]:
        run = jax.jit(lambda *every: train(steps, by_lanes, *every))
        values = [jax.numpy.asarray(np.moveaxis(array, 0, -1)) for array in arrays]
        return lambda: run(*values).block_until_ready()

    return [(form(steps), float(form(CHECKED_STEPS)().sum())) for form in (mapped, nets_last)]


def row(
    ravine: Callable[..., list[float]], path: Path, sizes: tuple[int, ...], cases: int, rounds: int
) -> list[float]:
    """Microseconds per net and step: together, one by one, and in JAX."""
    random = np.random.default_rng(1)
    rules = random.uniform([0.005 / cases, 0.8], [0.01 / cases, 0.9], (NETS, 2))
    data = [random.random((NETS, cases, size)) for size in (sizes[0], sizes[-1])]
    shapes = [*pairwise(sizes), *((size,) for size in sizes[1:])]
    arrays = [rules, *data, *(random.uniform(-0.5, 0.5, (NETS, *shape)) for shape in shapes)]
    arrays = [array.astype(np.float32) for array in arrays]
    np.hstack([array.reshape(NETS, -1) for array in arrays]).tofile(path)
    steps = int(np.clip(1e6 / (cases * np.dot(sizes[:-1], sizes[1:])), 30, 2000))
    forms, times = jax_forms(arrays, steps), []
    for _ in range(rounds):
        together, alone, error = ravine("many", path, cases, *sizes)
        if not np.allclose([theirs for _, theirs in forms], error, rtol=1e-3):
            raise SystemExit(f"{sizes}: JAX does not reach ravine's error of {error}")
        theirs = min(best_time(lambda count, run=run: [run() for _ in range(count)]) for run, _ in forms)
        times.append([together, alone, theirs / steps / NETS])
    return list(np.min(times, axis=0))


def many(ravine: Callable[..., list[float]], path: Path, rounds: int) -> bool:
    print(
        f"\n| {NETS} nets, µs per net and step | Together | One by one | JAX | Ratio | Floor |\n|---"
        + "|--:" * 5
        + "|"
    )
    met = True
    for sizes, cases, floor in SHAPES:
        times = row(ravine, path, sizes, cases, rounds)
        name, ratio = f"{'-'.join(map(str, sizes))}, {cases} case{'s' * (cases > 1)}", times[2] / times[0]
        print(
            f"| {name} | {' | '.join(f'{time:.3g}' for time in times)} | **{ratio:.1f}** | {floor} |",
            flush=True,
        )
        met &= ratio >= floor
    return met
