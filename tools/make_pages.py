"""Write derivations/ and the generated files of proofs/ again, and redraw outdated figures."""

from pathlib import Path

import click

from refsvm._errors import RefsvmError
from refsvm._study.coq.definitions import generated_files
from refsvm._study.prove import prove_all
from tools.book.figures import FIGURES, WIDE, draw_figure, is_current
from tools.book.index import as_markdown, lecture_index
from tools.book.pages import write_up

ROOT = Path(__file__).resolve().parents[1]


@click.command(help=__doc__)
@click.option("--figures", "redraw", is_flag=True, help="Redraw every figure.")
def main(redraw: bool) -> None:
    folder, claims = ROOT / "derivations", prove_all()
    try:
        files = write_up(claims, ROOT / "tests")
    except RefsvmError as error:
        raise click.ClickException(str(error)) from None
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
    table = as_markdown(lecture_index(claims, ROOT / "tests"))
    (ROOT / "proofs" / "README.md").write_text(table, encoding="utf-8", newline="\n")
    for name, text in generated_files().items():
        (ROOT / "proofs" / "coq" / name).write_text(text, encoding="utf-8", newline="\n")
    for name in FIGURES:
        path = folder / "figures" / f"{name}.png"
        if redraw or not is_current(name, path):
            draw_figure(name, path)
    for name in WIDE:
        path = ROOT / "tools" / "website" / "narrow" / f"{name}.png"
        if redraw or not is_current(name, path):
            draw_figure(name, path, narrow=True)
    click.echo(f"derivations/ has {len(files)} pages and {len(FIGURES)} figures.")


if __name__ == "__main__":
    main()
