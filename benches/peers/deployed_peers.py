"""One prediction where a model is deployed: imported beside tract, as Rust source beside FANN, and in WebAssembly."""

import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import python_peers

HERE = Path(__file__).parent
# The least speed over each peer that we accept on the small nets.
FLOORS = {"tract": 2, "FANN": 1, "onnxruntime-web": 3}
SMALL = ["assoc", "signals"]

CALLER = """
mod net;
#[path = "{timing}"]
mod timing;
use std::hint::black_box;

fn main() {{
    let input = std::array::from_fn(|at| 0.1 + (at % 9) as f32 / 10.0);
    let mut predict = |_| _ = black_box(net::predict(black_box(&input)));
    println!("{{}}", timing::best_time(|count| (0..count).for_each(&mut predict)));
}}
"""


def run(*command: Any, cwd: Path = HERE, flags: str | None = None) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "RUSTFLAGS"}
    environment |= {"RUSTFLAGS": flags} if flags else {}
    return subprocess.check_output(list(map(str, command)), cwd=cwd, env=environment, text=True)


def prepare(out: Path) -> None:
    """As elsewhere, the peer is built for this very processor, and ravine as a user's project would build it."""
    cargo = ["cargo", "build", "--quiet", "--release", "--target-dir"]
    run(*cargo, out / "native", cwd=HERE / "tract-onnx", flags="-C target-cpu=native")
    run(*cargo, out / "../wasm", "--target", "wasm32-unknown-unknown", cwd=HERE / "../../tests/wasm")
    run("npm", "install", "--silent", "--prefix", out / "web", "onnxruntime-web")
    for script in [HERE / "web.mjs", HERE / "../../tests/wasm/load.mjs"]:
        shutil.copy(script, out / "web")


def deployed(out: Path, workloads: list[Any], rounds: int, figure: Callable[[float], str]) -> bool:
    prepare(out)
    ravine, missed = out / "default/release/time-ravine", []
    heads = [
        "Imported",
        "tract",
        "Ratio",
        "Rust source",
        "FANN",
        "Ratio",
        "WebAssembly",
        "onnxruntime-web",
        "Ratio",
    ]
    print("\n| One prediction, µs | " + " | ".join(heads) + " |\n|---" + "|--:" * len(heads) + "|")
    for workload in workloads:
        folder, row = workload.folder, [workload.label]
        model = folder / "model.onnx"
        model.write_bytes(python_peers.onnx_model(workload, 1))
        (folder / "net.rs").write_text(run(ravine, "source", model))
        (folder / "caller.rs").write_text(CALLER.format(timing=HERE / "../timing.rs"))
        run("rustc", "--edition=2024", "-O", "caller.rs", cwd=folder)
        web = ["node", out / "web/web.mjs", model, workload.sizes[0], workload.sizes[-1]]
        pairs = {
            "tract": [
                [ravine, "imported", model],
                [out / "native/release/time-tract", model, workload.sizes[0]],
            ],
            "FANN": [
                [folder / "caller"],
                [out / "time-fann", "one", folder, workload.cases, *workload.sizes],
            ],
            "onnxruntime-web": [[*web, out / "../wasm/wasm32-unknown-unknown/release/checks.wasm"], web],
        }
        for peer, commands in pairs.items():
            turns = [[float(run(*command)) for command in commands] for _ in range(rounds)]
            ours, theirs = map(min, zip(*turns, strict=True))
            row += [figure(ours), figure(theirs), f"**{theirs / ours:.2f}**"]
            if workload.name in SMALL and theirs / ours < FLOORS[peer]:
                missed.append(f"{workload.name} is below {FLOORS[peer]} times {peer}.")
        print("| " + " | ".join(row) + " |", flush=True)
    print(*missed)
    return not missed
