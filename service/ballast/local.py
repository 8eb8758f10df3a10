"""Score with a downloaded model file, with no server."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, cast

import joblib

from ballast.client.client import OwnFrame
from ballast.client.replies import Predictions
from ballast.client.sending import Rows, Table, as_file, as_rows, is_table, like
from ballast.live.answers import answer
from ballast.live.history.scoring import encode_unlogged
from ballast.live.serving import Served
from ballast.scoring.model import Model
from ballast.scoring.sources import JsonSource, TableSource
from ballast.store.jobs import model_of
from ballast.tables.reading import Limits, ReadingOptions, read_known


class LocalModel:
    """Gives what the server's /predict does, through the same code."""

    def __init__(self, model: Model) -> None:
        self._served = Served(model_of(model.about["lineage"]["job"]), model)
        self.classes, self.report = model.classes, model.about["report"]
        self.columns = [own.name for own in model.columns]

    def predict(self, data: Rows | Table, *, explain: bool = False, reasons: int = 5) -> Predictions:
        """Score a row, a list of rows, a frame or a file."""
        model, most_reasons = self._served.model, reasons if explain else 0
        if not is_table(data):
            rows = JsonSource(as_rows(cast(Rows, data)))
            return cast(
                Predictions, answer(self._served, *encode_unlogged(self._served, rows), rows.cell, most_reasons)
            )
        with as_file(data) as file, tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder) / "table").open("wb") as copy:
                shutil.copyfileobj(file.content, copy)
            options: dict[str, Any] = file.options | {"types": None}
            cells, saved_as, notices = read_known(path, model.columns, ReadingOptions(**options), Limits())
        values, warnings = encode_unlogged(self._served, table := TableSource(cells, saved_as))
        reply = answer(self._served, values, notices + warnings, table.cell, most_reasons)
        return cast(Predictions, reply)

    def predict_frame(self, frame: OwnFrame) -> OwnFrame:
        """A pandas or polars frame to one of the same kind: `label` and `probability_CLASS`."""
        return like(frame, [self.predict(frame)])


def load(path: str | os.PathLike[str]) -> LocalModel:
    """A model file is a pickle, which can run code: load only one that came from your own server."""
    return LocalModel(Model.from_plain(joblib.load(path)))
