"""The data and the contenders of benchmarks/speed.py."""

from dataclasses import dataclass

import numpy as np

import refsvm

CACHE_MB = 2000


@dataclass(frozen=True)
class Case:
    kernel: str
    rows: int
    features: int
    peers: tuple[str, ...] = ("SVC", "oneDAL")
    C: float = 1
    source: str = "generated"
    ours: str = "solve"

    def __str__(self):
        words = [self.kernel, f"{self.rows:,} x {self.features:,}"]
        words += [f"C={self.C:g}"] * (self.C != 1) + [self.source] * (self.source != "generated")
        return ", ".join(words)

    def data(self, seed):
        from sklearn.datasets import load_breast_cancer, make_classification

        if self.source == "breast cancer":
            return load_breast_cancer(return_X_y=True)
        if self.source == "text":
            return _text(self.rows, self.features, np.random.default_rng(seed))
        X, y = make_classification(
            self.rows,
            self.features,
            n_informative=self.features // 2,
            flip_y=0.05,
            random_state=seed,
        )
        X -= X.mean(axis=0)
        X /= X.std(axis=0)
        return X, y

    def problem(self, X, y, **options):
        kernel = refsvm.RBF(gamma=1 / self.features) if self.kernel == "rbf" else refsvm.Linear()
        return refsvm.SoftMargin(X, y, C=self.C, kernel=kernel, **options)

    def estimator(self, peer):
        if peer == "LinearSVC":
            from sklearn.svm import LinearSVC

            return LinearSVC(C=self.C, loss="hinge", random_state=0)
        if peer == "oneDAL":
            from sklearnex.svm import SVC
        else:
            from sklearn.svm import SVC
        return SVC(C=self.C, kernel=self.kernel, gamma=1 / self.features, cache_size=CACHE_MB)


RBF = [
    Case("rbf", 2000, 20),
    Case("rbf", 2000, 20, C=100),
    Case("rbf", 8000, 20),
    Case("rbf", 5000, 300),
    Case("rbf", 20_000, 20),
]
SMALL_LINEAR = [
    Case("linear", 5000, 20),
    Case("linear", 2000, 20, C=100),
    Case("linear", 569, 30, source="breast cancer"),
]
TALL = Case("linear", 100_000, 50, ("LinearSVC",))
TALLEST = Case("linear", 1_000_000, 50, ())
TEXT = Case("linear", 10_000, 50_000, ("SVC",), source="text")
AUDIT = Case("rbf", 20_000, 20, ("SVC",), ours="check_fitted")
LARGEST = Case("rbf", 50_000, 20, ())
CASES = [*RBF, *SMALL_LINEAR, TALL, TALLEST, TEXT, AUDIT, LARGEST]


def _text(rows, words, random):
    """TF-IDF of 100 words a row. Each topic bends Zipf's law its own way; 5% of labels flip."""
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import TfidfTransformer

    topic, drawn = random.integers(2, size=rows), np.empty((rows, 100), dtype=np.int32)
    for each in (0, 1):
        odds = np.exp(random.normal(size=words) / 2) / np.arange(1, words + 1)
        drawn[topic == each] = random.choice(words, drawn[topic == each].shape, p=odds / odds.sum())
    places = np.repeat(np.arange(rows, dtype=np.int32), 100), drawn.ravel()
    counts = csr_matrix((np.ones(drawn.size), places), shape=(rows, words))
    return TfidfTransformer().fit_transform(counts), topic ^ (random.random(rows) < 0.05)
