"""The table models beside scikit-learn's MLPs, neither with any settings, on the same ten splits."""

import csv
import gzip
import re
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

FASHION = Path("/usr/share/datasets/fashion-mnist")


def penguins(data, target):
    header, *rows = csv.reader(open(next(data.rglob("penguins.csv"))))
    cells = np.array([[np.nan if c == "NA" else float(c) if c[0].isdigit() else c for c in row] for row in rows], object)
    cells[:, header.index("sex")] = [sex if isinstance(sex, str) else "NA" for sex in cells[:, header.index("sex")]]
    at = header.index(target)
    cells = cells[[value == value for value in cells[:, at]]]
    return np.delete(cells, at, 1), np.array(list(cells[:, at]))


def fann(data, name):
    parts = []
    for part in ("train", "test"):
        _, inputs, outputs, *values = next(data.rglob(f"{name}.{part}")).read_text().split()
        parts.append(np.array(values, float).reshape(-1, int(inputs) + int(outputs)))
    rows = np.vstack(parts)
    return rows[:, : int(inputs)], rows[:, int(inputs) :].argmax(1)


def tasks(data):
    """Each is a name, a task, inputs and targets. `data` is a folder that holds penguins.csv and FANN's data sets."""
    if data:
        yield "penguins, species", "classify", *penguins(data, "species")
        for name in ("diabetes", "soybean", "thyroid"):
            yield f"FANN's {name}", "classify", *fann(data, name)
        yield "penguins, body mass", "regress", *penguins(data, "body_mass_g")
    yield "digits", "classify", *datasets.load_digits(return_X_y=True)
    yield "Friedman 2", "regress", *datasets.make_friedman2(2000, noise=50, random_state=0)
    yield "breast cancer", "classify", *datasets.load_breast_cancer(return_X_y=True)
    yield "wine", "classify", *datasets.load_wine(return_X_y=True)
    yield "two moons", "classify", *datasets.make_moons(1000, noise=0.2, random_state=0)
    yield "20 inputs, 8 telling", "classify", *datasets.make_classification(5000, 20, n_informative=8, n_classes=4, random_state=0)
    yield "diabetes progression", "regress", *datasets.load_diabetes(return_X_y=True)
    yield "Friedman 1", "regress", *datasets.make_friedman1(2000, noise=1, random_state=0)


def pipeline(task, inputs, seed):
    model = (MLPClassifier if task == "classify" else MLPRegressor)(random_state=seed)
    if inputs.dtype != object:
        return make_pipeline(StandardScaler(), model)
    texts = [isinstance(value, str) for value in inputs[0]]
    columns = (OneHotEncoder(handle_unknown="ignore", sparse_output=False), texts), (SimpleImputer(), [not text for text in texts])
    return make_pipeline(make_column_transformer(*columns), StandardScaler(), model)


def tables(ravine, folder, data, figure):
    """`ravine(*words)` returns the numbers that time-ravine prints. Returns whether we are as good."""
    warnings.simplefilter("ignore")
    folder.mkdir(exist_ok=True)
    print("\n| Table | Rows | ravine's score | scikit-learn's | Difference ± s.e. | ravine, ms | scikit-learn, ms | Ratio |\n|---" + "|--:" * 7 + "|")
    met = True
    for name, task, inputs, targets in tasks(data):
        results = []
        for seed in range(100, 110):
            x, x_test, y, y_test = train_test_split(inputs, targets, test_size=0.2, random_state=seed, stratify=targets if task == "classify" else None)
            paths = [folder / f"{re.sub(r'[^A-Za-z0-9]', '', name)}-{task}-{seed}-{part}.csv" for part in ("training", "test")]
            for path, rows in zip(paths, (zip(x, y), zip(x_test, y_test))):
                with open(path, "w", newline="") as file:
                    csv.writer(file).writerows([[f"x{i}" for i in range(x.shape[1])] + ["y"], *([*row, label] for row, label in rows)])
            start = time.perf_counter()
            model = pipeline(task, inputs, seed).fit(x, y)
            results.append([time.perf_counter() - start, model.score(x_test, y_test), *np.take(ravine("table", task, "usual", seed, *paths), [0, 3])])
        their_time, theirs, our_time, ours = np.array(results).T
        gain, error, ratio = (ours - theirs).mean(), (ours - theirs).std(ddof=1) / np.sqrt(10), their_time.mean() / our_time.mean()
        met &= gain >= -error
        row = [name, f"{len(inputs):,}", f"{ours.mean():.4f}", f"{theirs.mean():.4f}", f"{gain:+.4f} ± {error:.4f}"]
        print("| " + " | ".join([*row, figure(1e3 * our_time.mean()), figure(1e3 * their_time.mean()), f"**{ratio:.1f}**"]) + " |", flush=True)
    return met


def fashion(run_example):
    """Both train 784-128-10. scikit-learn goes on, an epoch at a time, until it reaches 0.885 or has made 15."""
    if not FASHION.exists():
        print("\nFashion-MNIST is left out: install Debian's dataset-fashion-mnist.")
        return True
    warnings.simplefilter("ignore")

    def read(name, header):
        return np.frombuffer(gzip.open(FASHION / f"{name}-ubyte.gz").read(), np.uint8, offset=header)

    x, x_test = (read(f"{part}-images-idx3", 16).reshape(-1, 784).astype(np.float32) / 255 for part in ("train", "t10k"))
    y, y_test = (read(f"{part}-labels-idx1", 8) for part in ("train", "t10k"))
    model, took = MLPClassifier([128], random_state=1), 0
    for epoch in range(1, 16):
        start = time.perf_counter()
        model.partial_fit(x, y, classes=range(10))
        took += time.perf_counter() - start
        if (theirs := model.score(x_test, y_test)) >= 0.885:
            break
    our_time, ours = map(float, re.search(r"trained in (\S+) s.*test accuracy: (\S+)", run_example(FASHION), re.S).groups())
    print(f"\nFashion-MNIST: ravine reached {ours:.4f} in {our_time:.2f} s. scikit-learn reached {theirs:.4f} in {took:.1f} s ({epoch} epochs). Ratio: {took / our_time:.1f}.")
    return ours >= 0.885 and took >= 4 * our_time
