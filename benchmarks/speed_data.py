"""The tables of benchmarks/speed.py. Each takes a shape and a seed, and gives X and y."""

from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.datasets import (
    load_breast_cancer,
    load_digits,
    load_svmlight_files,
    make_blobs,
    make_classification,
    make_friedman1,
    make_moons,
)
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import OneHotEncoder, scale

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
"""Where LIBSVM's data sets are looked for. A case whose file is not there is left out."""


def standard(rows, features, seed):
    X, y = make_classification(
        rows, features, n_informative=features // 2, flip_y=0.05, random_state=seed
    )
    X -= X.mean(axis=0)
    X /= X.std(axis=0)
    return X, y


def times(rows, features, seed):
    """The last column is a Unix time within one year."""
    X, y = standard(rows, features, seed)
    X[:, -1] = 1.7e9 + np.random.default_rng(seed).integers(3e7, size=rows)
    return X, y


def census(rows, features, seed):
    """Eight categories, one-hot and sparse, then an age and an income."""
    random = np.random.default_rng(seed)
    levels = OneHotEncoder().fit_transform(random.zipf(1.3, (rows, 8)) % (features // 8))
    numbers = np.c_[random.integers(17, 90, rows), random.lognormal(12, 0.5, rows).round()]
    score = levels @ random.normal(size=levels.shape[1])
    y = score + random.normal(size=rows) > np.median(score)
    return sparse.hstack([levels, numbers], format="csr"), y * 1


def noisy_plane(rows, features, seed):
    """A wavy boundary through standard normal points, with classes that overlap along it."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features))
    return X, 1 * (X[:, 0] + np.sin(2 * X[:, 1]) + random.normal(size=rows) / 2 > 0)


def repeated(rows, features, seed):
    """Drawn with replacement from 256 rows."""
    random = np.random.default_rng(seed)
    X, y = standard(256, features, seed)
    drawn = random.integers(256, size=rows)
    return X[drawn], y[drawn]


def many_classes(rows, features, seed):
    return make_blobs(rows, features, centers=50, center_box=(-2, 2), random_state=seed)


def letters(rows, features, seed):
    """26 classes."""
    shape = {"n_informative": 12, "n_classes": 26, "n_clusters_per_class": 1, "class_sep": 2}
    X, y = make_classification(rows, features, random_state=seed, **shape)
    return X / X.std(axis=0), y


def clouds(rows, features, seed):
    """Five classes that overlap."""
    random = np.random.default_rng(seed)
    y, centres = random.integers(5, size=rows), random.normal(size=(5, features))
    return centres[y] * 1.8 / features**0.5 + random.normal(size=(rows, features)), y


def moons(rows, features, seed):
    return make_moons(rows, noise=0.25, random_state=seed)


def targets(rows, features, seed):
    X, y = make_friedman1(rows, features, noise=1, random_state=seed)
    return scale(X), scale(y)


def text(rows, words, seed):
    """TF-IDF of 100 words a row. Each topic bends Zipf's law its own way; 5% of labels flip."""
    random = np.random.default_rng(seed)
    topic, drawn = random.integers(2, size=rows), np.empty((rows, 100), dtype=np.int32)
    for each in (0, 1):
        odds = np.exp(random.normal(size=words) / 2) / np.arange(1, words + 1)
        drawn[topic == each] = random.choice(words, drawn[topic == each].shape, p=odds / odds.sum())
    places = np.repeat(np.arange(rows, dtype=np.int32), 100), drawn.ravel()
    counts = sparse.csr_matrix((np.ones(drawn.size), places), shape=(rows, words))
    return TfidfTransformer().fit_transform(counts), topic ^ (random.random(rows) < 0.05)


def breast_cancer(rows, features, seed):
    return load_breast_cancer(return_X_y=True)


def digits(rows, features, seed):
    X, y = load_digits(return_X_y=True)
    return X[:rows], y[:rows]


def svmguide1(rows, features, seed):
    """Astroparticle data, unscaled: so many of its training and test rows, drawn at random."""
    files = [PUBLIC_DATA / "svmguide1", PUBLIC_DATA / "svmguide1.t"]
    X, y, more_X, more_y = load_svmlight_files(files)
    X, y = sparse.vstack([X, more_X]).toarray(), np.r_[y, more_y]
    drawn = np.random.default_rng(seed).permutation(len(y))[:rows]
    return X[drawn], y[drawn]
