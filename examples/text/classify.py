"""Classify text with a certified SVM: TF-IDF, C by cross-validation, and the support vectors.

Each line of FILE is a label, a tab and a text. It needs refsvm's extra `sklearn`.
"""

import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

import click
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedKFold

import refsvm

SAMPLE = Path(__file__).with_name("reviews.tsv")
COSTS = 0.1, 0.3, 1, 3, 10
FOLDS = 5
SHOWN = 6
WORD = r"\w\w+"


def read_texts(path: Path, has_header: bool) -> tuple[np.ndarray, np.ndarray]:
    """The labels and the texts. Without tabs, a label ends at a comma, semicolon or space."""
    try:
        content = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise refsvm.InputError(f"byte {error.start} is not UTF-8. Save it as UTF-8.") from None
    separator = "\t" if "\t" in content else r"[,;\s]"
    lines = [(n, line) for n, line in enumerate(content.split("\n"), 1) if line.strip()]
    labels, texts = [], []
    for number, line in lines[has_header:]:
        label, *text = re.split(separator, line.lstrip(" "), maxsplit=1)
        if not (label := label.strip(' "')) or not text:
            raise refsvm.InputError(f"line {number} needs a label, a tab and a text.")
        labels.append(label)
        texts.append(text[0].strip())
    counts = Counter(labels)
    if len(counts) < 2:
        raise refsvm.InputError("it needs texts with at least two different labels.")
    if (rarest := counts.most_common()[-1])[1] < 2:
        raise refsvm.InputError(
            f"only one text has the label {rarest[0][:40]!r}, and cross-validation needs two. "
            "The label comes first; if the first line names the columns, add --header."
        )
    return np.array(labels), np.array(texts, dtype=object)


def vectorizer_of(texts: np.ndarray) -> TfidfVectorizer:
    if not any(re.search(WORD, text) for text in texts):
        raise refsvm.InputError("too few of its texts have a word of two letters or more.")
    return TfidfVectorizer(token_pattern=WORD).fit(texts)


def train(X: Any, labels: np.ndarray, C: float) -> Any:
    """Equations (24)-(26); with more than two labels, once for each against the rest."""
    kind = refsvm.SoftMargin if len(set(labels)) == 2 else refsvm.OneVsRest
    return refsvm.solve(kind(X, labels, C=C))


def held_out_errors(labels: np.ndarray, texts: np.ndarray) -> dict[float, int]:
    """For each C, how many texts are misclassified by a model that has not seen them."""
    folds = min(FOLDS, *Counter(labels).values())
    errors = dict.fromkeys(COSTS, 0)
    for seen, unseen in StratifiedKFold(folds, shuffle=True, random_state=0).split(texts, labels):
        words = vectorizer_of(texts[seen])  # The held-out texts must not shape the features.
        X, X_unseen = words.transform(texts[seen]), words.transform(texts[unseen])
        for C in COSTS:
            predicted = train(X, labels[seen], C).model.predict(X_unseen)
            errors[C] += int((predicted != labels[unseen]).sum())
    return errors


def describe(solution: Any, names: tuple[str, str], words: Any, texts: np.ndarray) -> None:
    """The heaviest words of one binary SVM, and the texts that hold up its boundary."""
    order, vocabulary = np.argsort(solution.w), words.get_feature_names_out()
    for name, sign, heaviest in zip(names, (-1, 1), (order, order[::-1]), strict=True):
        chosen = [k for k in heaviest[:SHOWN] if sign * solution.w[k] > 0]
        say(f"Words for {name}: {', '.join(vocabulary[chosen])}")
    support = np.flatnonzero(solution.alpha)
    f = solution.model.decision_function(solution.problem.X)
    say(f"Support vectors: {len(support)} of {len(texts)} texts. Those with the largest alpha:")
    say("  alpha   f(x)  text")
    for row in sorted(support, key=lambda row: -solution.alpha[row])[:SHOWN]:
        say(f"  {solution.alpha[row]:5.2f}  {f[row]:5.2f}  {texts[row][:80]}")


def say(line: str = "") -> None:
    """Print a line that may hold anyone's text, without its control characters."""
    click.echo("".join(char if char.isprintable() else " " for char in line))


def classify(labels: np.ndarray, texts: np.ndarray, new: tuple[str, ...]) -> None:
    words = vectorizer_of(texts)
    X = words.transform(texts)
    say(f"{len(texts)} texts, {len(set(labels))} labels, {X.shape[1]} different words")

    errors = held_out_errors(labels, texts)
    for C, count in errors.items():
        say(f"  C = {C:<4} {count} held-out errors")
    best = min(errors, key=errors.__getitem__)  # In a tie, the smallest C: the widest margin.
    say(f"Cross-validation chooses C = {best}.")

    solution = train(X, labels, best)
    say(f"The optimal objective is in {solution.objective}.")
    say(f"Its certificate, verified with no solver: {refsvm.verify(solution.certificate).verdict}")
    if isinstance(solution, refsvm.Solution):
        parts = {tuple(sorted(set(labels))): solution}
    else:
        parts = {("the rest", label): part for label, part in solution.parts.items()}
    for names, part in parts.items():
        say()
        describe(part, names, words, texts)
    for text in new:
        say()
        say(f"{solution.model.predict(words.transform([text]))[0]}: {text}")


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False), default=str(SAMPLE))
@click.option("--header", is_flag=True, help="The first line names the columns.")
@click.option("--predict", "new", metavar="TEXT", multiple=True, help="Label this text too.")
def main(file: str, header: bool, new: tuple[str, ...]) -> None:
    try:
        classify(*read_texts(Path(file), header), new)
    except refsvm.InputError as error:
        raise click.UsageError(f"{file}: {error}") from None
    except refsvm.RefsvmError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
