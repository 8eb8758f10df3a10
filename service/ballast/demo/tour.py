"""Make what the API docs' examples name, then tell the user what to try."""

import json
import shlex
import time

from ballast.api import examples
from ballast.api.datasets import ingest
from ballast.api.predict import PredictRequest, predict_rows
from ballast.api.service import Service
from ballast.demo.payments import simulate_payments
from ballast.demo.transactions import simulate_transactions
from ballast.jobs.training_job import training_job
from ballast.live.changes import Change, change
from ballast.live.history.outcomes import set_outcomes
from ballast.methods.learners.quinlan import C45
from ballast.store.admin_key import key_file
from ballast.store.jobs import delete_job, model_of
from ballast.store.retries import Attempt
from ballast.store.schema import ACTIVE, DatasetRow, DeploymentRow, JobRow, ModelRow
from ballast.tables.reading import ReadingOptions
from ballast.training.recipe import Recipe
from ballast.training.request import Training

ROWS, EVENTS, DAYS = 30_000, 3000, 60
FIGURES = {
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "brier": "Brier score",
    "recall": "Share of fraud caught",
    "specificity": "Share of the rest let through",
}


def show_around(service: Service, address: str) -> None:
    store = service.store
    print(f"Training on {ROWS:,} simulated card payments. A first start also compiles the kernels.", flush=True)
    for identifier, name, table in (
        (examples.DATASET, "payments.csv", simulate_payments(ROWS, seed=0)),
        (examples.CARDS_DATASET, "transactions.csv", simulate_transactions(DAYS, seed=0)),
    ):
        if store.find(DatasetRow, identifier) is None:
            table.write_csv(path := store.files.root / name)
            service.helpers.wait_for(ingest, identifier, name, path, ReadingOptions(), Attempt())
    _train(
        service,
        examples.TREE_JOB,
        Training(dataset=examples.DATASET, target=examples.TARGET, recipe=Recipe(learner=C45())),
    )
    job = _train(service, examples.JOB, Training(dataset=examples.DATASET, target=examples.TARGET))
    cards = _train(service, examples.CARDS_JOB, Training.model_validate(examples.CARDS_TRAINING))
    if job.report is None or cards.report is None:
        job = job if job.report is None else cards
        print(f"The demo's job ended as {job.status}. {job.error or ''}", flush=True)
        return
    _deploy(service)
    if store.find(DeploymentRow, examples.CARDS) is None:
        asked = Change(model=examples.CARDS_MODEL, unlabelled_as_legitimate=True)
        change(store, service.models, examples.CARDS, asked, "admin")
    lines = ["", "5-fold validation, with 95% intervals:"]
    for name, title in FIGURES.items():
        figure, interval = job.report["metrics"][name], job.report["intervals"][name]
        lines.append(f"  {title:<30} {figure:.4f}  ({interval['low']:.4f} to {interval['high']:.4f})")
    key = "$BALLAST_ADMIN_KEY" if service.settings.admin_key else f"$(cat {shlex.quote(str(key_file(store.files)))})"
    body = shlex.quote(json.dumps({"model": examples.MODEL, "rows": [examples.NIGHT_ORDER]}))
    raw = shlex.quote(json.dumps(examples.CARDS_PREDICTION))
    headers = f"""-H "Authorization: Bearer {key}" -H 'Content-Type: application/json'"""
    lines += [
        "",
        f"Console: {address}/",
        f"Swagger UI: {address}/docs  (press Authorize, and give the API key)",
        "",
        "Score a payment:",
        f"  curl -s {address}/predict {headers} -d {body}",
        "",
        "From raw transactions (time, card, terminal, amount), with history features, validated forward in time:",
        f"  {FIGURES['average_precision']:<30} {cards.report['metrics']['average_precision']:.4f}",
        "Score one, with reasons from its card's past:",
        f"  curl -s {address}/predict {headers} -d {raw}",
        "",
        "Still serving. Ctrl-C stops it.",
    ]
    print("\n".join(lines), flush=True)


def _deploy(service: Service) -> None:
    """With a policy, a challenger, an earlier model to roll back to, and a log of labelled events."""
    store, name = service.store, examples.DEPLOYMENT
    if store.find(DeploymentRow, name) is not None:
        return
    for asked in (
        {"model": examples.TREE},
        {"model": examples.MODEL, "challenger": examples.TREE, "policy": examples.POLICY},
    ):
        change(store, service.models, name, Change.model_validate(asked), "admin")
    payments = simulate_payments(EVENTS, seed=1)
    ids = [f"payment-{number}" for number in range(EVENTS)]
    service.helpers.wait_for(
        predict_rows, PredictRequest(model=name, rows=payments.drop(examples.TARGET).to_dicts(), event_ids=ids)
    )
    set_outcomes(store, store.get(DeploymentRow, name).log, dict(zip(ids, payments[examples.TARGET], strict=True)))


def _train(service: Service, identifier: str, training: Training) -> JobRow:
    """Whatever an earlier demo left is used again, and whatever was deleted is made anew."""
    store = service.store
    job = store.find(JobRow, identifier)
    if job is not None and job.status not in ACTIVE and job.model is None:
        delete_job(store, job.id)
        job = None
    if job is None:
        if store.find(ModelRow, model_of(identifier)) is not None:
            service.models.delete(model_of(identifier))
        job = training_job(store, training)
        job.id = identifier
        service.queue.submit(job)
    while job.status in ACTIVE:
        time.sleep(0.1)
        job = store.get(JobRow, job.id)
    return job
