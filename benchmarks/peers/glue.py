"""A service as people put one together: FastAPI, SQLAlchemy on SQLite, polars, LightGBM and scikit-learn."""

import os
from pathlib import Path
from typing import Annotated, Any

import joblib
import numpy as np
import orjson
import polars as pl
from fastapi import Body, FastAPI, Request, Response, UploadFile
from fastapi.responses import FileResponse
from imblearn.over_sampling import SMOTE
from lightgbm import LGBMClassifier
from scipy.stats import ks_2samp
from sklearn import metrics
from sqlalchemy import JSON, create_engine, delete, select
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, sessionmaker

FOLDER = Path(os.environ["FOLDER"])
TABLE, MODEL = FOLDER / "table.parquet", FOLDER / "model.joblib"


class Base(DeclarativeBase):
    pass


class Record(Base):
    __tablename__ = "records"
    name: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[Any] = mapped_column(JSON)


engine = create_engine(f"sqlite:///{FOLDER}/glue.db")
with engine.connect() as connection:
    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
Base.metadata.create_all(engine)
transaction, app, loaded = sessionmaker(engine).begin, FastAPI(), {}


def as_json(content):
    return Response(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")


def matrix(table):
    codes = pl.col(pl.String).str.strip_prefix("level ").cast(pl.Float64)
    return table.select(pl.exclude("y")).with_columns(codes).cast(pl.Float64).to_numpy()


def scored(table):
    return loaded["model"].predict_proba(matrix(table))


@app.put("/records/{name}")
def put_record(name: str, content: Annotated[Any, Body()]) -> Any:
    with transaction() as session:
        session.merge(Record(name=name, content=content))
    return content


@app.get("/records/{name}")
def get_record(name: str) -> Any:
    with transaction() as session:
        return session.get_one(Record, name).content


@app.delete("/records/{name}", status_code=204)
def delete_record(name: str) -> None:
    with transaction() as session:
        session.execute(delete(Record).where(Record.name == name))


@app.post("/upload")
def upload(file: UploadFile) -> Any:
    table = pl.read_csv(file.file)
    table.write_parquet(TABLE)
    return {"rows": len(table), "missing": table.null_count().to_dicts()}


@app.post("/train")
def train() -> None:
    table = pl.read_parquet(TABLE)
    loaded["model"] = LGBMClassifier(learning_rate=0.05, verbosity=-1).fit(matrix(table), table["y"].to_numpy())
    joblib.dump(loaded["model"], MODEL)


@app.get("/rows")
def rows(limit: int):
    return Response(pl.scan_parquet(TABLE).head(limit).collect().write_json(), media_type="application/json")


@app.get("/file")
def file():
    pl.scan_parquet(TABLE).sink_csv(FOLDER / "table.csv")
    return FileResponse(FOLDER / "table.csv")


@app.get("/model")
def model():
    return FileResponse(MODEL)


@app.post("/resample")
def resample() -> None:
    table = pl.read_parquet(TABLE)
    values, labels = SMOTE().fit_resample(np.nan_to_num(matrix(table)), table["y"].to_numpy())
    pl.DataFrame(values).with_columns(y=pl.Series(labels, dtype=pl.String)).write_parquet(FOLDER / "more.parquet")


@app.post("/predict")
async def predict(request: Request):
    body, classes = orjson.loads(await request.body()), loaded["model"].classes_.tolist()
    probabilities = scored(pl.DataFrame(body["rows"], infer_schema_length=None))
    answers = [
        {"label": classes[best], "probabilities": dict(zip(classes, row, strict=True))}
        for best, row in zip(probabilities.argmax(axis=1).tolist(), probabilities.tolist(), strict=True)
    ]
    with transaction() as session:
        logged = zip(body.get("event_ids", ()), body["rows"], answers, strict=False)
        session.add_all(Record(name=f"event {name}", content=[row, answer]) for name, row, answer in logged)
    return as_json({"predictions": answers})


@app.post("/load")
async def load(request: Request) -> None:
    body = orjson.loads(await request.body())
    with transaction() as session:
        events = zip(body["event_ids"], body["rows"], strict=True)
        session.bulk_insert_mappings(Record, [{"name": f"event {name}", "content": row} for name, row in events])


@app.post("/scorings")
def scorings() -> None:
    pl.DataFrame(scored(pl.read_parquet(TABLE))).write_parquet(FOLDER / "result.parquet")


@app.get("/predictions")
def predictions(limit: int):
    return Response(pl.read_parquet(FOLDER / "result.parquet", n_rows=limit).write_json())


@app.get("/result")
def result():
    return Response(pl.read_parquet(FOLDER / "result.parquet").write_csv())


def report(labels, probabilities):
    """The figures and curves, with no intervals."""
    classes = loaded["model"].classes_
    named, figures = classes[probabilities.argmax(axis=1)], {}
    for name, scores in [*zip(classes, probabilities.T, strict=True)][len(classes) == 2 :]:
        for measure in (metrics.roc_auc_score, metrics.average_precision_score, metrics.brier_score_loss):
            figures[f"{name} {measure.__name__}"] = float(measure(labels == name, scores))
        figures[f"{name} roc"] = [
            own[:: len(own) // 200 + 1].tolist() for own in metrics.roc_curve(labels == name, scores)
        ]
    return as_json(figures | metrics.classification_report(labels, named, output_dict=True, zero_division=0))


@app.post("/evaluate")
def evaluate():
    table = pl.read_parquet(TABLE)
    return report(table["y"].to_numpy(), scored(table))


def events():
    with transaction() as session:
        return session.scalars(select(Record.content).where(Record.name.startswith("event logged"))).all()


@app.post("/outcomes")
def outcomes(labels: dict[str, str]) -> None:
    with transaction() as session:
        for record in session.scalars(select(Record).where(Record.name.in_([f"event {name}" for name in labels]))):
            record.content = [*record.content[:2], labels[record.name.removeprefix("event ")]]


@app.get("/performance")
def performance():
    _, answers, labels = zip(*events(), strict=True)
    return report(np.array(labels), np.array([[*answer["probabilities"].values()] for answer in answers]))


@app.get("/challenger")
def challenger():
    rows, _, labels = zip(*events(), strict=True)
    return report(np.array(labels), scored(pl.DataFrame(rows, infer_schema_length=None)))


@app.post("/dataset")
def dataset() -> None:
    rows = [row | {"y": label} for row, _, label in events()]
    pl.DataFrame(rows, infer_schema_length=None).write_parquet(FOLDER / "events.parquet")


@app.get("/drift")
def drift():
    now, before = (
        matrix(pl.DataFrame([own[0] for own in events()], infer_schema_length=None)),
        matrix(pl.read_parquet(TABLE)),
    )
    return as_json(ks_2samp(now, before, method="asymp", nan_policy="omit").pvalue.tolist())
