"""Reading CSV files of about 200 MB, beside pandas."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

Ravine = Callable[..., list[float]]


def orders(random: np.random.Generator, rows: int) -> pd.DataFrame:
    """Names, codes, categories and quoted remarks, with one date and one number."""
    words = np.array(
        ["".join(random.choice(list("abcdefghijklmnoprstuvy"), random.integers(3, 9))) for _ in range(5000)]
    )

    def pick(different: int) -> pd.Series:
        return pd.Series(words[random.integers(0, different, rows)])

    return pd.DataFrame({
        "name": pick(5000).str.title() + " " + pick(5000).str.title(),
        "mail": pick(5000) + "@" + pick(50) + ".example",
        "town": pick(2000),
        "kind": pick(5),
        "code": "A-" + pd.Series(random.integers(0, 10**6, rows)).astype(str),
        "remark": pick(5000) + ", " + pick(5000) + " " + pick(5000) + " " + pick(5000),
        "day": np.datetime64("2020-01-01") + random.integers(0, 2000, rows),
        "price": random.integers(0, 10**5, rows) / 100,
    })  # fmt: skip


FILES: dict[str, Callable[[np.random.Generator], pd.DataFrame]] = {
    "long, 4 decimals": lambda random: pd.DataFrame(random.normal(0, 50, (2_400_000, 10)).round(4)),
    "long, 17 digits": lambda random: pd.DataFrame(random.normal(0, 1, (1_000_000, 10))),
    "wide, 10,000 columns": lambda random: pd.DataFrame(random.normal(0, 1, (3100, 10_000)).round(3)),
    "785 small whole numbers": lambda random: pd.DataFrame(
        random.integers(0, 256, (85_000, 785)) * (random.random((85_000, 785)) < 0.5)
    ),
    "mostly text": lambda random: orders(random, 2_000_000),
}
PANDAS = """
import sys, time, pandas
pandas.options.mode.string_storage = sys.argv[2]
start = time.perf_counter()
cells = pandas.read_csv(sys.argv[1]).size
print(time.perf_counter() - start, cells)
"""


def with_pandas(path: Path, storage: str) -> list[float]:
    """The seconds and the number of cells. Like ravine, it runs in a new process."""
    return [
        float(word) for word in subprocess.check_output([sys.executable, "-c", PANDAS, path, storage]).split()
    ]


def reading(ravine: Ravine, folder: Path, rounds: int) -> bool:
    """Returns whether ravine is as fast as a plain pandas, and holds numbers in 1.5 times their size as doubles."""
    folder.mkdir(exist_ok=True)
    heads = "File | MB | `Table::open`, s | With `numbers` | pandas, s | With pyarrow | Ratio to the faster | Peak bytes a cell"
    print(f"\n| {heads} |\n|---" + "|--:" * 7 + "|")
    met = True
    for number, (name, make) in enumerate(FILES.items()):
        path = folder / f"{number}.csv"
        if not path.exists():
            make(np.random.default_rng(number)).add_prefix("x").to_csv(path, index=False)
        turns = [
            ravine("read", path) + with_pandas(path, "python") + with_pandas(path, "pyarrow")
            for _ in range(rounds)
        ]
        ours, converted, peak, plain, cells, arrow, _ = np.min(turns, axis=0)
        met &= ours <= plain and (peak <= 12 * cells or "text" in name)
        times = (
            f"{ours:.2f} | {converted:.2f} | {plain:.2f} | {arrow:.2f} | **{min(plain, arrow) / ours:.1f}**"
        )
        print(f"| {name} | {path.stat().st_size / 1e6:.0f} | {times} | {peak / cells:.1f} |", flush=True)
    return met
