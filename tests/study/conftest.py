import csv

import pytest


@pytest.fixture
def table(tmp_path):
    """Write X and y as a CSV file, and return its path."""

    def write(X, y, names=None):
        path = tmp_path / "data.csv"
        names = names or [f"x{k}" for k in range(len(X[0]))]
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = ([*x, label] for x, label in zip(X, y, strict=True))
            csv.writer(file).writerows([[*names, "label"], *rows])
        return path

    return write
