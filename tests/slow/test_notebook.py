"""The notebook runs in Jupyter's kernel, on its own data and on a reader's untidy file."""

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest

from tests.docs.reading import ROOT


def untidy_file(folder):
    random = np.random.default_rng(0)
    kind = np.resize(["ash", "elm", "oak"], 60)
    table = pd.DataFrame({"kind": kind, "height": random.normal(size=60) + (kind == "elm")})
    table = table.assign(constant=1, remark="text")
    table.loc[3, "height"] = np.nan
    table.to_csv(folder / "trees.csv", sep=";", index=False, encoding="utf-8-sig")
    return f"\nFILE, LABEL, POSITIVE = {str(folder / 'trees.csv')!r}, 'kind', 'elm'"


@pytest.mark.parametrize("own", [False, True], ids=["breast cancer", "a reader's file"])
def test_the_notebook_runs(own, tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "lecture.ipynb", as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    code[0].source += untidy_file(tmp_path) if own else ""
    nbclient.execute(notebook, cwd=tmp_path)

    outputs = [output for cell in code for output in cell.outputs]
    printed = "".join(output.get("text", "") for output in outputs)
    primal, dual = (float(printed.split(name)[1].split()[0]) for name in (") primal", ") dual"))
    assert primal == pytest.approx(dual, abs=1e-5)
    assert ("59 of 60 rows" if own else "569 of 569 rows") in printed
    assert "Warning" not in printed
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
    assert outputs[-1].data["text/plain"].startswith("PASS")
