"""The sparse coder beside SPAMS and scikit-learn, on 8 × 8 patches of scikit-learn's two sample photographs."""

import time
import warnings

import numpy as np
import spams
from sklearn.datasets import load_sample_images
from sklearn.decomposition import MiniBatchDictionaryLearning, sparse_encode

from timing import best_time


def patches(count, seed):
    pictures = []
    for colour in load_sample_images().images:
        grey = colour @ [0.2126, 0.7152, 0.0722]
        f = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, grey.shape), indexing="ij"))
        flat = np.fft.ifft2(np.fft.fft2(grey) * f * np.exp(-((f / 0.4) ** 4))).real[8:-8, 8:-8]
        pictures.append(np.lib.stride_tricks.sliding_window_view(flat / flat.std(), (8, 8)))
    random = np.random.default_rng(seed)
    chosen = np.array(pictures)[tuple(random.integers(size, size=count) for size in (2, *pictures[0].shape[:2]))].reshape(count, 64)
    return (chosen - chosen.mean(1, keepdims=True)).astype(np.float32)


def tables(ravine, folder, threads, rounds, figure):
    """`ravine(*words)` returns the numbers that time-ravine prints. Returns whether every floor is met."""
    warnings.simplefilter("ignore")
    folder.mkdir(exist_ok=True)
    training, test = patches(100_000, 1), patches(10_000, 2)
    training.tofile(folder / "training")
    test.tofile(folder / "test")

    def omp(cases, atoms, active):
        # Left to its default, eps makes SPAMS return empty codes in single precision.
        return spams.omp(cases, atoms, L=active, eps=0.0, numThreads=threads)

    def error(atoms, active):
        rebuilt = omp(test.T, np.asfortranarray(atoms.T, np.float32), active).T @ atoms
        return float(((test - rebuilt) ** 2).sum() / (test**2).sum())

    def per_case(call, cases):
        return best_time(lambda count: [call() for _ in range(count)]) / cases

    met = True
    print("\n| Encoding, µs per case | Active | ravine | SPAMS | scikit-learn | Ratio | Floor | Target | ravine's error | SPAMS's error |")
    print("|---" + "|--:" * 9 + "|")
    for name, asked, floor, target in [("pursuit", 5, 1.3, 2), ("pursuit", 19, 1.3, 2), ("competition", 0, 2.5, 4)]:
        ours = theirs = np.inf
        for _ in range(rounds):
            took, our_error, mean_active = ravine("sparse", folder, "encode", asked)
            atoms, active = np.fromfile(folder / "weights", np.float32).reshape(100, 64), round(mean_active)
            forms = [(np.asfortranarray(test.T, kind), np.asfortranarray(atoms.T, kind)) for kind in (np.float32, np.float64)]
            ours, theirs = min(ours, took), min(theirs, *(per_case(lambda: omp(*form, active), len(test)) for form in forms))
        slow = per_case(lambda: sparse_encode(test[:500], atoms, algorithm="omp", n_nonzero_coefs=active), 500)
        met &= theirs / ours >= floor and (not asked or our_error <= 1.001 * error(atoms, active))
        row = [name, f"{mean_active:.1f}", *map(figure, (ours, theirs, slow)), f"**{theirs / ours:.1f}**", str(floor), str(target)]
        print("| " + " | ".join(row + [f"{our_error:.4f}", f"{error(atoms, active):.4f}"]) + " |", flush=True)

    print("\n| Fitting 100 neurons | Active | Its error | Its time, s | ravine's error | ravine's time, s | Ratio |\n|---" + "|--:" * 6 + "|")
    for active in (5, 19):

        def train_spams(batches):
            return spams.trainDL(training.T, K=100, mode=3, lambda1=active, batchsize=1000, iter=batches, numThreads=threads, verbose=False).T

        peers = {f"SPAMS, {batches} batches of 1,000": lambda batches=batches: train_spams(batches) for batches in (25, 200)}
        peers["scikit-learn, one pass"] = lambda: MiniBatchDictionaryLearning(100, alpha=1, max_iter=1, random_state=1).fit(training).components_
        for name, train in peers.items():
            start = time.perf_counter()
            atoms = train()
            took, goal = time.perf_counter() - start, error(atoms, active)
            ours, our_error = ravine("sparse", folder, "fit", active, goal)
            # The goal is against SPAMS's full run. The short one shows how much of the ratio is due to its length.
            met &= our_error <= goal and (took / ours >= 2 or "25" in name)
            print(f"| {name} | {active} | {goal:.4f} | {figure(took)} | {our_error:.4f} | {figure(ours)} | **{took / ours:.1f}** |", flush=True)
    return met
