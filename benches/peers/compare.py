"""Runs ravine and its peers in turn on the same work, and prints the tables. Start it through `run`."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

# The least ratio to the fastest peer that we accept, and the mean over the training workloads that we aim for.
FLOOR = 1.1
GOALS = {"AVX-512": 4.5, "AVX2": 3.3}
# The least speed that we accept, over that of the first release on the same machine.
RELEASE = "f1bb57a"
TRAINING = {
    "assoc": 1.35, "wide": 1.3, "signals": 1.2, "online": 1.5, "settle": 1.3,
    "reading": 1, "attractor": 1, "image": 1.07, "large": 1,
}  # fmt: skip
CONTINUOUS = {"continuous": None}
PREDICTION = dict.fromkeys(["assoc", "signals", "reading", "image"])

parser = argparse.ArgumentParser(prog="run", description=__doc__)
parser.add_argument("out", type=Path, help=argparse.SUPPRESS)
parser.add_argument("tables", nargs="*", help="any of: training many gated prediction deployed sparse reading tables small shapes (default: all but shapes)")
parser.add_argument("--cores", type=int, default=1, help="cores that each library may use (default: 1)")
parser.add_argument("--rounds", type=int, default=5, help="turns per library; its best one counts (default: 5)")
parser.add_argument("--against", metavar="REVISION", default=RELEASE, help="a git revision to time too, or '' (default: the first release)")
parser.add_argument("--splits", type=int, default=2, help="splits of each real table (default: 2)")
parser.add_argument("--only", nargs="+", metavar="WORKLOAD", help="leave out the other workloads, real tables or groups of them")
parser.add_argument("--data", type=Path, help="a folder that holds penguins.csv and FANN's datasets, for more tables")
parser.add_argument("--torch", action="store_true", help="add PyTorch to the training table")
parser.add_argument("--burn", action="store_true", help="add burn, a long build")
options = parser.parse_args()



def build(revision):
    """The timing program as a git revision has it."""
    root = Path(__file__).parents[2]
    name = subprocess.check_output(["git", "rev-parse", "--verify", f"{revision}^{{commit}}"], cwd=root, text=True).strip()
    folder = options.out / "revisions" / name
    if not (folder / "time-ravine").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-xm"], input=subprocess.check_output(["git", "archive", name], cwd=root), cwd=folder, check=True)
        manifest, target = folder / "benches/peers/ravine/Cargo.toml", options.out / "revisions/target"
        subprocess.run(["env", "-u", "RUSTFLAGS", "cargo", "build", "--quiet", "--release", "--manifest-path", manifest, "--target-dir", target], check=True)
        shutil.copy(target / "release/time-ravine", folder)
    return folder / "time-ravine"


TABLES = options.tables or ["training", "many", "gated", "prediction", "deployed", "sparse", "reading", "tables", "small"]
EARLIER = build(options.against) if options.against and {"training", "prediction"} & set(TABLES) else None

# Every library sizes its thread pool from the affinity, which must therefore be set before they load.
cores = sorted(os.sched_getaffinity(0))[-options.cores :]
os.sched_setaffinity(0, cores)
os.environ.update({name: str(len(cores)) for name in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")})
if len(cores) == 1:
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"

import numpy as np  # noqa: E402

import python_peers  # noqa: E402

RAVINE = options.out / "default/release/time-ravine"


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def program(*command):
    """A contender that prints its time, and perhaps its error."""
    return lambda: (*map(float, output_of(*command).split()), None)[:2]


class Workload:
    """A workload as ravine exported it."""

    def __init__(self, line):
        self.name, *numbers = line.split()
        self.cases, self.ticks, *self.sizes = map(int, numbers)
        self.folder = options.out / "work" / self.name
        self.inputs, self.targets = (self.read(name).reshape(self.cases, -1) for name in ("inputs", "targets"))
        self.label = "-".join(map(str, self.sizes))

        masks = [np.ones(pair, bool) for pair in zip(self.sizes, self.sizes[1:])]
        masks += [~np.eye(size, dtype=bool) for size in self.sizes[1:] if self.ticks > 1]
        if self.name == "continuous":
            masks[2] = np.ones(self.sizes[:0:-1], bool)
        weights = [mask.size for mask in masks]
        # Inputs are multiplied once forward and once for the gradient. The rest also go back, at each tick.
        self.multiply_adds = self.cases * (2 * weights[0] + 3 * self.ticks * sum(weights[1:]))
        masks += [np.ones(size, bool) for size in self.sizes[1:]]
        self.parameters = [np.zeros(mask.shape, np.float32) for mask in masks]
        pieces = np.split(self.read("parameters"), np.cumsum([mask.sum() for mask in masks]))
        for values, mask, piece in zip(self.parameters, masks, pieces):
            values[mask] = piece

        # Each parameter's step size and momentum.
        step_size = float(self.read("step_size")[0])
        self.rules = [(step_size / self.ticks, 0.9)] * len(masks)
        if self.ticks > 1 and self.name != "continuous":
            self.parameters.append(np.ones(self.ticks, np.float32))
            self.rules.append((step_size, 0.0))

    def read(self, name):
        return np.fromfile(self.folder / name, np.float32)

    def native(self, path, task):
        return program(options.out / path, task, self.folder, self.cases, *self.sizes)


def race(name, contenders):
    """Each contender's best time. Those that report an error must have reached ravine's."""
    times, errors = {}, {}
    for _ in range(options.rounds):
        for peer, contender in contenders.items():
            # A peer that is ten times behind the best of the others needs no second turn.
            others = [time for other, time in times.items() if other not in ("ravine", "earlier")]
            if peer not in times or times[peer] < 10 * min(others, default=np.inf):
                time, errors[peer] = contender()
                times[peer] = min(time, times.get(peer, time))
    for peer, error in errors.items():
        if error is not None and not abs(error - errors["ravine"]) < 1e-3 * errors["ravine"]:
            sys.exit(f"{name}: {peer} reached an error of {error}, and ravine {errors['ravine']}")
    return times


def figure(value):
    return f"{float(f'{value:.3g}'):,g}"


def table(title, floors, peers, task, contenders_of, describe, multiply_adds):
    """Prints one table, and returns whether every floor is met."""
    chosen = [workloads[name] for name in floors if name in (options.only or floors)]
    if not chosen:
        return True
    heads = [title, "ravine", *peers, "Ratio", "Share of limit"] + [f"Speed over {options.against}"] * bool(EARLIER)
    print("\n| " + " | ".join(heads) + " |\n|---" + "|--:" * (len(heads) - 1) + "|")
    ratios, missed = [], []
    for workload in chosen:
        own = {name: program(path, task, workload.name) for name, path in [("ravine", RAVINE), ("earlier", EARLIER)] if path}
        times = race(workload.name, own | contenders_of(workload))
        ours, earlier = times.pop("ravine"), times.pop("earlier", None)
        ratios.append(min(times.values()) / ours)
        row = [describe(workload), figure(ours), *(figure(times[peer]) if peer in times else "" for peer in peers)]
        row += [f"**{ratios[-1]:.2f}**", f"{multiply_adds(workload) / peak / len(cores) / ours:.0%}"]
        print("| " + " | ".join(row + ([f"{earlier / ours:.2f}"] if earlier else [])) + " |", flush=True)
        if ratios[-1] < FLOOR:
            missed.append(f"{workload.name} is below {FLOOR} times the fastest peer.")
        if options.against == RELEASE and len(cores) == 1 and earlier / ours < (floors[workload.name] or 0):
            missed.append(f"{workload.name} is below {floors[workload.name]} times the release.")
    goal = f" The goal with {level} is {GOALS[level]}." if floors is TRAINING and level in GOALS else ""
    print(f"\nGeometric mean of the ratios: {geometric_mean(ratios):.2f}.{goal}", *missed)
    return not missed


def trainers(workload):
    contenders = {"JAX": python_peers.jax_training(workload)}
    if options.torch:
        contenders["PyTorch"] = python_peers.torch_training(workload)
    if workload.ticks == 1:
        contenders["FANN"] = workload.native("time-fann", "train")
        for peer in ["candle"] + ["burn"] * options.burn:
            contenders[peer] = workload.native(f"native/release/time-{peer}", "train")
    return contenders


def training():
    peers = ["JAX", "FANN", "candle"] + ["burn"] * options.burn + ["PyTorch"] * options.torch

    def describe(w):
        return f"{w.name}: {w.label}, {w.cases} case{'s' * (w.cases > 1)}" + f", {w.ticks} ticks" * (w.ticks > 1)

    rest = ("train", trainers, describe, lambda w: w.multiply_adds)
    return table("Training step, µs", TRAINING, peers, *rest) & table("In continuous time, µs", CONTINUOUS, ["JAX"], *rest)


def prediction():
    def contenders(task, cases):
        return lambda w: {
            "ONNX Runtime": python_peers.onnx_prediction(w, cases, len(cores)),
            **({"FANN": w.native("time-fann", task)} if cases == 1 else {}),
        }

    columns = (lambda w: w.label, lambda w: np.dot(w.sizes[:-1], w.sizes[1:]))
    one = table("One prediction, µs", PREDICTION, ["FANN", "ONNX Runtime"], "one", contenders("one", 1), *columns)
    return table("Per case in 1,000, µs", PREDICTION, ["ONNX Runtime"], "batch", contenders("batch", 1000), *columns) and one


def ravine_numbers(*words):
    return [float(number) for number in output_of(RAVINE, *words).split()]


def many():
    import many_peers

    return many_peers.many(ravine_numbers, options.out / "work/many", options.rounds)


def gated():
    import gated_peers

    return gated_peers.gated(ravine_numbers, options.out / "work/gated", options.rounds)


def deployed():
    import deployed_peers

    return deployed_peers.deployed(options.out, [workloads[name] for name in PREDICTION], options.rounds, figure)


def sparse():
    import sparse_peers

    return sparse_peers.tables(ravine_numbers, options.out / "work/patches", len(cores), options.rounds, figure)


def boosting():
    import boosting_peers

    return boosting_peers.tables(ravine_numbers, options.out / "work/boosting", options.splits, options.only)


def small_tables():
    import table_peers

    def fashion_example(folder):
        command = ["cargo", "run", "--quiet", "--release", "--example", "fashion_mnist", "--", str(folder)]
        return subprocess.run(command, cwd=Path(__file__).parents[2], check=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    return table_peers.tables(ravine_numbers, options.out / "work/tables", options.data, figure) & table_peers.fashion(fashion_example)


def reading():
    import reading_peers

    return reading_peers.reading(ravine_numbers, options.out / "work/reading", options.rounds)


def shapes():
    print("\n" + output_of(RAVINE, "shapes"), end="")
    return True


level, *lines = output_of(RAVINE, "export", options.out / "work").splitlines()
workloads = {workload.name: workload for workload in map(Workload, lines)}
peak = float(output_of(options.out / "peak"))
processor = next((line.split(":")[1].strip() for line in open("/proc/cpuinfo") if line.startswith("model name")), "")
print(f"{processor}, {level}, {len(cores)} of {os.cpu_count()} cores, {peak / 500:.0f} GFLOP/s per core in f32.")
tables = {"training": training, "many": many, "gated": gated, "prediction": prediction, "deployed": deployed, "sparse": sparse, "reading": reading, "tables": boosting, "small": small_tables, "shapes": shapes}
sys.exit(not all([tables[name]() for name in TABLES]))
