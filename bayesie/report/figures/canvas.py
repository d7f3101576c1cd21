"""A Matplotlib figure that a notebook shows, though pyplot does not know of it. Importing this loads Matplotlib."""

import io

from matplotlib.figure import Figure


class Canvas(Figure):
    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()
