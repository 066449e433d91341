"""A page's exercises, each with its answer folded away.

In the prose, an exercise is a paragraph that starts with "Question: ", one that starts with
"Answer: ", and a Python block. Whatever the answer sets in bold, the block must print.
"""

import re
from collections.abc import Iterator

from refsvm._errors import RefsvmError
from tools.book.samples import with_output
from tools.book.steps import folded


def exercises(prose: str) -> Iterator[str]:
    for number, exercise in enumerate(prose.split("Question: ")[1:], start=1):
        question, answer = exercise.split("Answer: ")
        worked = with_output(answer.strip())
        _check_results(worked)
        yield f"**Exercise {number}.** {question.strip()}"
        yield from folded(f"Answer {number}", [worked])


def _check_results(answer: str) -> None:
    words, _, code = answer.partition("```python")
    results = re.findall(r"\*\*(.+?)\*\*", words.replace("−", "-"))
    printed = code.partition("```text")[2].split()
    if not results or not set(results) <= set(printed):
        raise RefsvmError(f"An answer needs results in bold, which its code prints:\n{answer}")
