"""Checks the files that the `export` example wrote against the real ONNX Runtime and safetensors."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from safetensors import safe_open

folder = Path(sys.argv[1])
types = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(string)": object}
checks = json.loads((folder / "expected.json").read_text())
assert len(checks) >= 6
for name, (inputs, outputs) in checks.items():
    onnx.checker.check_model(folder / f"{name}.onnx", full_check=True)
    runtime = onnxruntime.InferenceSession(folder / f"{name}.onnx")
    feed = {slot.name: np.array(inputs[slot.name], types[slot.type]) for slot in runtime.get_inputs()}
    for (output, expected), actual in zip(outputs.items(), runtime.run(list(outputs), feed)):
        if actual.dtype == object:
            assert list(actual) == expected, (name, output)
        else:
            np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5, err_msg=f"{name}: {output}")
    print(f"{name}: ONNX Runtime agrees")

# The saved net is enough to compute its outputs without ravine.
inputs, outputs = checks["plain"]
with safe_open(folder / "plain.safetensors", "numpy") as file:
    description = json.loads(file.metadata()["ravine"])
    states = np.array(inputs["inputs"])
    for number in range(len(description["connections"])):
        states = 1 / (1 + np.exp(-states @ file.get_tensor(f"weights.{number}") - file.get_tensor(f"biases.{number + 1}")))
np.testing.assert_allclose(states, outputs["outputs"], rtol=1e-12)
print("plain: safetensors agrees")
