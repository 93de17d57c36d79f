"""Makes models with the real exporters, and checks the `import` example's answers against ONNX Runtime's.

It takes the example's program, a folder to work in, and the folder that the `export` example wrote.
"""

import json
import logging
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from skl2onnx import to_onnx
from sklearn import preprocessing
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from torch import nn

CASES, TICKS = 6, 5


class Model(nn.Module):
    """Some parts, and a function of them and the inputs."""

    def __init__(self, function: Callable[..., Any], *parts: nn.Module) -> None:
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, *inputs: Any) -> Any:
        return self.function(*self.parts, *inputs)


def chain(*parts: nn.Module) -> Model:
    return Model(lambda every, x: every(x), nn.Sequential(*parts))


def torch_models() -> dict[str, tuple[Model, list[Any]]]:
    linear, x, ids = nn.Linear, torch.randn(CASES, 4), torch.randint(7, (CASES, TICKS))
    sequences = torch.randn(CASES, TICKS, 4)
    rectifiers = [nn.ReLU(), nn.GELU(), nn.SiLU(), nn.ELU(0.7), nn.LeakyReLU(0.2), nn.Softplus(), nn.Tanh()]
    normalised = [nn.BatchNorm1d(4), linear(4, 6), nn.BatchNorm1d(6), nn.ReLU(), nn.LayerNorm(6, eps=1e-3)]
    normalised += [
        nn.Dropout(),
        linear(6, 6, bias=False),
        nn.LayerNorm(6),
        nn.SiLU(),
        linear(6, 3),
        nn.Softmax(1),
    ]

    def residual(a: Any, b: Any, c: Any, norm: Any, x: Any) -> Any:
        stream = x + b(a(norm((x - 1) / 2)).relu())
        return c(torch.cat([stream + stream.tanh(), x[:, 1:3]], 1)).squeeze(-1), stream * x.sigmoid()

    def embedded(one: Any, bag: Any, last: Any, ids: Any, x: Any) -> Any:
        return last(torch.cat([one(ids[:, :2]).flatten(1), bag(ids[:, 2:]).mean(1), x], 1))

    return {
        "activations": (chain(*(part for f in rectifiers for part in (linear(4, 4), f))), [x]),
        "normalised": (chain(*normalised), [x]),
        "picture": (chain(nn.Flatten(), linear(4 * TICKS, 3), nn.Sigmoid()), [sequences]),
        "residual": (Model(residual, linear(4, 5), linear(5, 4), linear(6, 1), nn.LayerNorm(4)), [x]),
        "embedded": (Model(embedded, nn.Embedding(7, 3), nn.Embedding(9, 2), linear(12, 2)), [ids, x]),
        "gru": (
            Model(lambda f, g, x: g(f(x)[0]), nn.GRU(4, 3, 2, batch_first=True), linear(3, 2)),
            [sequences],
        ),
        "lstm": (Model(lambda f, x: f(x.transpose(0, 1))[1][0][-1], nn.LSTM(4, 3, 2)), [sequences]),
        "bare": (Model(lambda f, x: (f(x)[0], f(x)[1][0]), nn.GRU(4, 3, batch_first=True)), [sequences]),
        "one_tick": (Model(lambda f, x: f(x[:, None])[0][:, -1], nn.LSTM(4, 3, batch_first=True)), [x]),
        "two_sequences": (
            Model(lambda f, a, b: f(torch.cat([a, b], 2))[0][:, -1], nn.GRU(6, 3, batch_first=True)),
            [sequences, torch.randn(CASES, TICKS, 2)],
        ),
        "text": (
            Model(
                lambda e, f, g, x: g(f(e(x))[0][:, -1]),
                nn.Embedding(7, 4),
                nn.LSTM(4, 3, batch_first=True),
                linear(3, 2),
            ),
            [ids],
        ),
    }


def refused_models() -> dict[str, Model]:
    """Each by what its refusal must name."""
    return {
        "(Conv)": chain(nn.Conv1d(TICKS, 2, 1)),
        "(GRU)": Model(lambda f, x: f(x)[0], nn.GRU(4, 3, batch_first=True, bidirectional=True)),
        "(ReduceMean)": Model(lambda f, x: f(x)[0].mean(1), nn.GRU(4, 3, batch_first=True)),
        "(Gelu)": chain(nn.Flatten(), nn.GELU("tanh")),
        "(Softmax)": chain(nn.Flatten(), nn.Softmax(0)),
        "alike": Model(lambda f, x: f(x)[0][:, 1], nn.GRU(4, 3, batch_first=True)),
    }


def export(model: Model, inputs: list[Any], path: Path, form: str) -> Path:
    with torch.no_grad():
        for values in [*model.parameters(), *(own for own in model.buffers() if own.is_floating_point())]:
            values += 0.3 * torch.rand_like(values)
    names = [f"x{number}" for number in range(len(inputs))]
    options: dict[str, dict[str, Any]] = {
        "fixed": {},
        "dynamic": {"dynamic_shapes": (tuple({0: "cases"} for _ in inputs),)},
        "any_length": {"dynamo": False, "dynamic_axes": {names[0]: {0: "cases", 1: "ticks"}}},
        "traced": {
            "dynamo": False,
            "dynamic_axes": {name: {0: "cases"} for name in names},
            "opset_version": 17,
        },
    }
    torch.onnx.export(model.eval(), tuple(inputs), path, input_names=names, verbose=False, **options[form])
    return path


def sklearn_models(folder: Path) -> Iterator[tuple[Path, list[np.ndarray]]]:
    """The columns are a year, a price and two shares, so a scaler that lost digits would show."""
    x = (np.random.default_rng(1).normal(size=(60, 4)) * [1, 1e4, 0.01, 1] + [2020, 1e5, 0, 0]).astype(
        np.float32
    )
    classes, standard = np.arange(60) % 3, preprocessing.StandardScaler
    for name, scaler, net, y in [
        ("classes", standard(), MLPClassifier((5, 4)), np.array(["a", "b", "c"])[classes]),
        ("binary", preprocessing.RobustScaler(), MLPClassifier((5,), activation="tanh"), classes % 2),
        (
            "number",
            preprocessing.MaxAbsScaler(),
            MLPRegressor(hidden_layer_sizes=5, activation="logistic"),
            x[:, 3],
        ),
    ]:
        path = folder / f"{name}.onnx"
        path.write_bytes(
            to_onnx(
                make_pipeline(scaler, net.set_params(random_state=1)).fit(x, y), x[:1]
            ).SerializeToString()
        )
        yield path, [x]


def flat(arrays: list[Any]) -> np.ndarray:
    return np.hstack([np.reshape(array, (len(array), -1)) for array in arrays])


def run(program: Path, model: Path, rows: Any, folder: Path) -> subprocess.CompletedProcess[str]:
    np.savetxt(folder / "inputs.csv", rows, delimiter=",", fmt="%.9g")
    return subprocess.run(
        [program, model, folder / "inputs.csv"], capture_output=True, text=True, check=False
    )


def check(program: Path, model: Path, rows: Any, expected: Any, folder: Path) -> None:
    ran = run(program, model, rows, folder)
    assert ran.returncode == 0, ran.stderr
    actual = np.loadtxt(ran.stdout.splitlines(), delimiter=",", ndmin=2)
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5, err_msg=str(model))


def check_beside_runtime(program: Path, model: Path, inputs: list[np.ndarray]) -> None:
    runtime = onnxruntime.InferenceSession(model)
    outputs = runtime.run(
        None, {own.name: array for own, array in zip(runtime.get_inputs(), inputs, strict=True)}
    )
    if isinstance(outputs[-1], list):
        outputs = [[list(probabilities.values()) for probabilities in outputs[-1]]]
    check(program, model, flat(inputs), flat(outputs), model.parent)


def main(program: Path, folder: Path, exports: Path) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.manual_seed(1)
    folder.mkdir(parents=True, exist_ok=True)
    for form in ["fixed", "dynamic", "traced"]:
        for name, (model, inputs) in torch_models().items():
            path = export(model, inputs, folder / f"{name}_{form}.onnx", form)
            check_beside_runtime(program, path, [array.numpy() for array in inputs])
    for path, arrays in sklearn_models(folder):
        check_beside_runtime(program, path, arrays)

    sequences = torch.randn(CASES, TICKS, 4)
    for words, model in refused_models().items():
        path = export(model, [sequences], folder / "refused.onnx", "fixed")
        ran = run(program, path, flat([sequences.numpy()]), folder)
        assert ran.returncode == 1 and words in ran.stderr and not ran.stdout, (words, ran.stderr)

    # Each of these would be right only for some lengths, or from a state of zeros.
    gru, longer = nn.GRU(4, 3, batch_first=True), torch.randn(CASES, 40, 4)
    for words, model, inputs in [
        ("(Slice)", Model(lambda f, x: f(x[:, :32])[0][:, -1], gru), [longer]),
        ("(Slice)", Model(lambda f, x: f(x[:, -20:])[0][:, -1], gru), [longer]),
        ("(Gather)", Model(lambda f, x: f(x)[0][:, 16], gru), [longer]),
        ("initial states", Model(lambda f, x, h: f(x, h)[0].relu(), gru), [longer, torch.randn(1, CASES, 3)]),
    ]:
        path = export(model, inputs, folder / "refused.onnx", "any_length" if len(inputs) == 1 else "fixed")
        ran = run(program, path, flat([longer.numpy()]), folder)
        assert ran.returncode == 1 and words in ran.stderr, (words, ran.stderr)
    path = export(Model(lambda f, x: f(x)[0][:, -1], gru), [sequences], folder / "any.onnx", "any_length")
    check_beside_runtime(program, path, [longer.numpy()])

    # A model that is given its state and returns it takes a row for each tick.
    lstm, start = nn.LSTM(4, 3, 2), [torch.zeros(2, 1, 3), torch.zeros(2, 1, 3)]
    path = export(
        Model(lambda f, x, h, c: f(x, (h, c)), lstm),
        [sequences[:1, :1], *start],
        folder / "state.onnx",
        "fixed",
    )
    check(program, path, sequences[0], lstm(sequences[0])[0].detach(), folder)

    ours = json.loads((exports / "expected.json").read_text())
    for name in ["plain", "mixed_f32", "mixed_f64", "iterative", "recurrent_ticks"]:
        given, wanted = (np.array(*own.values()) for own in ours[name])
        first = np.s_[:, 0] if name.endswith("ticks") else np.s_[:, :]
        check(program, exports / f"{name}.onnx", given[first], wanted[first], folder)
    print("Imports agree with ONNX Runtime, and our exports come back with the same answers.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
