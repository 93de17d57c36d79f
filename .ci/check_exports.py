"""Checks the files that the `export` example wrote against the real ONNX Runtime, tract and safetensors."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import tract
from safetensors import safe_open

Values = dict[str, list[Any]]
TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(string)": object}


def check_in_onnx_runtime(path: Path, inputs: Values, outputs: Values) -> None:
    onnx.checker.check_model(path, full_check=True)
    runtime = onnxruntime.InferenceSession(path)
    feed = {slot.name: np.array(inputs[slot.name], TYPES[slot.type]) for slot in runtime.get_inputs()}
    for (output, expected), actual in zip(outputs.items(), runtime.run(list(outputs), feed), strict=True):
        if actual.dtype == object:
            assert list(actual) == expected, (path, output)
        else:
            np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5, err_msg=f"{path}: {output}")


def check_in_tract(path: Path, inputs: Values, outputs: Values) -> None:
    """Its Python API takes no strings, so a table model is only loaded."""
    runnable = tract.onnx().load(str(path)).into_model().into_runnable()
    if "inputs" in inputs:
        precision = TYPES[onnxruntime.InferenceSession(path).get_inputs()[0].type]
        actual = runnable.run([np.array(inputs["inputs"], precision)])[0].to_numpy()
        np.testing.assert_allclose(actual, outputs["outputs"], rtol=1e-5, atol=1e-5, err_msg=str(path))


def check_ticks(path: Path, inputs: Values, outputs: Values) -> None:
    """Feeds each tick's state to the next, from zeros, in both runtimes."""
    onnx.checker.check_model(path, full_check=True)
    runtime = onnxruntime.InferenceSession(path)
    runnable = tract.onnx().load(str(path)).into_model().into_runnable()
    state = np.zeros((len(inputs["inputs"][0]), runtime.get_inputs()[1].shape[1]), np.float32)
    for now, expected in zip(np.array(inputs["inputs"], np.float32), outputs["outputs"], strict=True):
        in_tract = [value.to_numpy() for value in runnable.run([now, state])]
        actual, state = runtime.run(["outputs", "next_state"], {"inputs": now, "state": state})
        for ours, theirs in [(expected, actual), (expected, in_tract[0]), (state, in_tract[1])]:
            np.testing.assert_allclose(theirs, ours, rtol=1e-5, atol=1e-5, err_msg=str(path))


def check_saved_net(path: Path, inputs: Values, outputs: Values) -> None:
    """The file is enough to compute the net's outputs without ravine."""
    with safe_open(path, "numpy") as file:
        states = np.array(inputs["inputs"])
        for number in range(len(json.loads(file.metadata()["ravine"])["connections"])):
            total = states @ file.get_tensor(f"weights.{number}") + file.get_tensor(f"biases.{number + 1}")
            states = 1 / (1 + np.exp(-total))
    np.testing.assert_allclose(states, outputs["outputs"], rtol=1e-12)


def main(folder: Path) -> None:
    checks = json.loads((folder / "expected.json").read_text())
    assert len(checks) >= 11
    for name, (inputs, outputs) in checks.items():
        path = folder / f"{name.split()[0]}.onnx"
        for check in [check_ticks] if name.endswith("ticks") else [check_in_onnx_runtime, check_in_tract]:
            check(path, inputs, outputs)
        print(f"{name}: ONNX Runtime and tract agree")
    check_saved_net(folder / "plain.safetensors", *checks["plain"])
    print("plain: safetensors agrees")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
