"""PNG and PDF, which need Matplotlib. A helper can load it while the analysis runs."""

from bayesie.report.figures.shapes import Picture, Words


def file_of(picture: Picture, kind: str) -> bytes:
    from bayesie.report.figures.canvas import as_file

    return as_file(picture, kind)


def get_ready() -> None:
    for kind in ("png", "pdf"):
        file_of(Picture(20, (0, 20), [], [Words("0", 0, 10)]), kind)
