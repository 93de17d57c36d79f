"""GRU and LSTM layers with a linear output and a target at every tick, beside JAX, PyTorch and ONNX Runtime."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper

from timing import best_time

CHECKED_STEPS = 20
MOMENTUM = 0.9
TICK_FLOOR = 5


@dataclass
class Work:
    """A net with its cases. The parameters are in ravine's order, with a row for each sending unit."""

    kind: str
    inputs: int
    units: int
    ticks: int
    cases: int
    # The least ratio to the faster peer that we accept.
    floor: float

    def __post_init__(self) -> None:
        random, width = np.random.default_rng(1), self.units * (3 if self.kind == "GRU" else 4)
        self.given = random.random((self.cases, self.ticks, self.inputs), np.float32)
        self.wanted = self.given.cumsum(axis=1).mean(axis=2, keepdims=True) % 1
        shapes = [(self.inputs, width), (self.units, 1), (self.units, width), (width,), (width,), (1,)]
        bound = self.units**-0.5
        self.parameters = [random.uniform(-bound, bound, shape).astype(np.float32) for shape in shapes]
        self.step_size = 0.01 / (self.cases * self.ticks)


WORK = [
    Work("GRU", 1, 8, 100, 4, 5),
    Work("GRU", 2, 32, 50, 32, 2.2),
    Work("LSTM", 2, 32, 50, 32, 2),
    Work("LSTM", 32, 128, 64, 64, 1.15),
]
Peer = tuple[Callable[[], float], float]


def in_jax(work: Work) -> Peer:
    """The whole loop is one compiled call. The inputs' product is tried both ahead of the scan and within it."""
    jnp, sigmoid = jax.numpy, jax.nn.sigmoid
    given, wanted = (jnp.asarray(array.swapaxes(0, 1)) for array in (work.given, work.wanted))

    def error(parameters: list[Any], ahead: bool) -> Any:
        up, top, within, biases, own_biases, last_bias = parameters

        def tick(state: Any, now: Any) -> Any:
            h, c = state
            others, own = now if ahead else now @ up + biases, h @ within + own_biases
            if work.kind == "GRU":
                (r, z, n), (own_r, own_z, own_n) = jnp.split(others, 3, 1), jnp.split(own, 3, 1)
                z, n = sigmoid(z + own_z), jnp.tanh(n + sigmoid(r + own_r) * own_n)
                h = n + z * (h - n)
            else:
                i, f, g, o = jnp.split(others + own, 4, 1)
                c = sigmoid(f) * c + sigmoid(i) * jnp.tanh(g)
                h = sigmoid(o) * jnp.tanh(c)
            return (h, c), h

        zeros = jnp.zeros((work.cases, work.units))
        start = (zeros, None if work.kind == "GRU" else zeros)
        states = jax.lax.scan(tick, start, given @ up + biases if ahead else given)[1]
        return 0.5 * ((states @ top + last_bias - wanted) ** 2).sum()

    def loop(ahead: bool) -> Callable[[], Any]:
        def step(state: Any, _: None) -> Any:
            slopes = jax.grad(error)(state[0], ahead)
            velocities = jax.tree.map(
                lambda old, new: MOMENTUM * old - work.step_size * new, state[1], slopes
            )
            return (jax.tree.map(jnp.add, state[0], velocities), velocities), None

        run = jax.jit(lambda state: jax.lax.scan(step, state, length=CHECKED_STEPS)[0][0])
        start = jax.device_put((work.parameters, [0 * values for values in work.parameters]))
        return lambda: jax.block_until_ready(run(start))

    def time(run: Callable[[], Any]) -> float:
        return best_time(lambda count: [run() for _ in range(count)]) / CHECKED_STEPS

    loops = [loop(True), loop(False)]
    return lambda: min(map(time, loops)), float(error(loops[0](), True))


def in_torch(work: Work) -> Peer:
    """Its own GRU and LSTM, with fused SGD."""
    gated, last = getattr(torch.nn, work.kind)(work.inputs, work.units), torch.nn.Linear(work.units, 1)
    own = [gated.weight_ih_l0, last.weight, gated.weight_hh_l0, gated.bias_ih_l0, gated.bias_hh_l0, last.bias]
    for parameter, values in zip(own, work.parameters, strict=True):
        parameter.data.copy_(torch.tensor(values.T))
    given, wanted = (torch.tensor(array).transpose(0, 1).contiguous() for array in (work.given, work.wanted))
    optimizer = torch.optim.SGD(own, work.step_size, MOMENTUM, fused=True)

    def error() -> Any:
        return 0.5 * ((last(gated(given)[0]) - wanted) ** 2).sum()

    def train(steps: int) -> None:
        for _ in range(steps):
            optimizer.zero_grad()
            error().backward()
            optimizer.step()

    train(CHECKED_STEPS)
    return lambda: best_time(train), error().item()


def tick_in_onnx_runtime(work: Work) -> float:
    """Its GRU operator and the output layer, with everything bound in advance. Only the time counts, not the gates' order."""
    up, top, within, biases, own_biases, _ = work.parameters
    arrays = {"W": up.T[None], "R": within.T[None], "B": np.hstack([biases, own_biases])[None], "top": top}
    inputs, outputs = {"x": work.inputs, "h": work.units}, {"next": work.units, "y": 1}
    settings: dict[str, Any] = {"hidden_size": work.units, "linear_before_reset": 1}
    nodes = [
        helper.make_node("GRU", ["x", "W", "R", "B", "", "h"], ["", "next"], **settings),
        helper.make_node("MatMul", ["next", "top"], ["y"]),
    ]
    given, wanted = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 1, size]) for name, size in ends.items()]
        for ends in (inputs, outputs)
    )
    weights = [numpy_helper.from_array(values, name) for name, values in arrays.items()]
    graph = helper.make_graph(nodes, "tick", given, wanted, weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    runtime = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding, wrap = runtime.io_binding(), onnxruntime.OrtValue.ortvalue_from_numpy
    values = {name: wrap(np.zeros((1, 1, size), np.float32)) for name, size in (inputs | outputs).items()}
    for name, value in values.items():
        (binding.bind_ortvalue_input if name in inputs else binding.bind_ortvalue_output)(name, value)
    return best_time(lambda count: [runtime.run_with_iobinding(binding) for _ in range(count)])


def gated(ravine: Callable[..., list[float]], path: Path, rounds: int) -> bool:
    print("\n| Training step, µs | ravine | JAX | PyTorch | Ratio | Floor |\n|---" + "|--:" * 5 + "|")
    met, ticks = True, []
    for work in WORK:
        np.hstack([array.ravel() for array in [work.given, work.wanted, *work.parameters]]).tofile(path)
        name = f"{work.kind} {work.inputs}-{work.units}-1, {work.ticks} ticks, {work.cases} cases"
        peers, turns = [in_jax(work), in_torch(work)], []
        for _ in range(rounds):
            step, error, tick = ravine(
                "gated", path, work.kind, work.inputs, work.units, work.ticks, work.cases
            )
            if not np.allclose([theirs for _, theirs in peers], error, rtol=1e-3):
                raise SystemExit(f"{name}: the peers do not reach ravine's error of {error}")
            turns.append([step, *(time() for time, _ in peers)])
            if (work.kind, work.units) == ("GRU", 32):
                ticks.append([tick, tick_in_onnx_runtime(work)])
        times = np.min(turns, axis=0)
        ratio = min(times[1:]) / times[0]
        cells = " | ".join(f"{time:,.0f}" for time in times)
        print(f"| {name} | {cells} | **{ratio:.2f}** | {work.floor} |", flush=True)
        met &= ratio >= work.floor
    ours, theirs = np.min(ticks, axis=0)
    print(f"\nOne tick of the GRU with 32 units: {ours:.3f} µs, and {theirs:.2f} in ONNX Runtime.", end=" ")
    print(f"The ratio is {theirs / ours:.1f}, and its floor {TICK_FLOOR}.")
    return met and theirs / ours >= TICK_FLOOR
