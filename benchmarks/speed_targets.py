"""What the figures of benchmarks/speed.py are held to. A figure that is missing is a KeyError."""

import subprocess
import sys
import timeit
from statistics import geometric_mean, median

import speed_cases as cases
from speed_data import PUBLIC_DATA


def targets(results):
    """For each target: its name, a way to get the figure, and the most that it may be."""

    def ours(case):
        return results[case][case.ours]

    def ratio(case, *peers):
        """refsvm's time over the fastest peer's."""
        return ours(case).seconds / min(results[case][peer].seconds for peer in peers or case.peers)

    def mean(group, *peers):
        return lambda: geometric_mean([ratio(case, *peers) for case in group])

    def worst(group, *peers):
        return lambda: max(ratio(case, *peers) for case in group)

    def gigabytes(case):
        return lambda: ours(case).peak / 1e9

    def growth():
        return ours(cases.TALLEST).seconds / ours(cases.TALL).seconds

    def copies():
        return ours(cases.TALLEST).peak / (8 * cases.TALLEST.rows * cases.TALLEST.features)

    def cubic_memory():
        return ours(cases.CUBIC).peak / results[cases.CUBIC]["release"].peak

    return [
        ("RBF over the faster peer: geometric mean", mean(cases.RBF), 0.5),
        ("RBF over the faster peer: worst", worst(cases.RBF), 1),
        ("RBF in two dimensions over the faster peer", worst([cases.PLANE]), 1),
        ("Linear hinge over the faster peer: geometric mean", mean(cases.HINGE), 0.4),
        ("Linear hinge over the faster peer: worst", worst(cases.HINGE), 1),
        ("Small linear over the faster peer: worst", worst(cases.SMALL_LINEAR), 0.1),
        ("Raw columns over scaled ones: worst", worst([c for c in cases.RAW if c in results]), 3),
        ("Repeated rows over weighted ones", worst([cases.REPEATED]), 5),
        ("Nu forms over scikit-learn's: worst", worst(cases.NU), 1),
        ("100,000 rows over LinearSVC", worst([cases.TALL]), 1 / 3),
        ("1,000,000 rows over 100,000 rows", growth, 20),
        ("1,000,000 rows, memory over the data's", copies, 5),
        ("Text over SVC", worst([cases.TEXT]), 0.2),
        ("Text, GB", gigabytes(cases.TEXT), 1),
        ("check_fitted over SVC's fit", worst([cases.AUDIT]), 0.3),
        ("check_fitted, GB", gigabytes(cases.AUDIT), 1),
        ("check_fitted over LinearSVC's fit: worst", worst(cases.LINEAR_AUDITS), 0.25),
        ("RBF 50,000 x 20, GB", gigabytes(cases.LARGEST), 4),
        ("refsvm check on heart_scale, seconds", _whole_process, 1),
        ("Standard cases over the release: geometric mean", mean(cases.STANDARD, "release"), 1),
        ("Cubic kernel over the release", worst([cases.CUBIC], "release"), 0.2),
        ("Cubic kernel, memory over the release's", cubic_memory, 0.25),
        ("One-vs-one solve over the release", worst([cases.PAIRS], "release"), 0.2),
        ("One-vs-one check over the release", worst([cases.PAIRS_CHECK], "release"), 0.2),
    ]


def _whole_process():
    """The median wall time of `refsvm check` on LIBSVM's heart_scale."""
    files = [PUBLIC_DATA / "heart_scale", PUBLIC_DATA / "models" / "heart_scale.libsvm.model"]
    if not all(file.exists() for file in files):
        raise KeyError(files)
    command = [sys.executable, "-m", "refsvm", "check", *files, "-C", "1"]
    runs = timeit.repeat(lambda: subprocess.run(command, check=True, capture_output=True), number=1)
    return median(runs)
