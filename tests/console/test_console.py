"""The console and Swagger UI, used in a browser as a person would. One module, so that they share a server."""

import json
import re

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from ballast.demo.transactions import simulate_transactions
from tests.diagnosing import diagnosed
from tests.server import KEY, eventually, ok
from tests.support import blobs

MARKUP = "<img src=x onerror=alert(1)>"
RARE, TARGET = "<img src=y onerror=alert(2)>", "is it?#/&="
QUICK = {"recipe": {"learner": "logistic"}, "validation": {"name": "kfold", "folds": 2}}


@pytest.fixture(scope="module")
def table():
    values, labels = blobs((240, 60), 3, gap=2)
    columns = dict(zip((MARKUP, "__proto__", "amount"), values.round(3).T, strict=True))
    levels = np.array([MARKUP, "plain", "toString"])[np.arange(len(labels)) % 3]
    return pl.DataFrame(columns | {"constructor": levels, TARGET: np.array(["__proto__", RARE])[labels]})


@pytest.fixture(scope="module")
def dataset(server, table):
    return server.upload(table)


@pytest.fixture(scope="module")
def job(server, dataset):
    return server.train(dataset, TARGET, **QUICK)


def sign_in(page, address="", key=KEY):
    page.goto(f"/#/{address}")
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def field(scope, label):
    return scope.get_by_label(label, exact=True)


def choose(scope, label, option):
    field(scope, label).select_option(label=option)


def stat(page, name):
    return page.locator(".stat", has=page.get_by_text(name, exact=True)).locator("strong")


def rows_of(page, label):
    return page.get_by_role("region", name=label, exact=True).locator("tbody tr")


def heading(page, name):
    return page.get_by_role("heading", name=name, exact=True)


def shown_job(page, server):
    page.wait_for_url(re.compile("#/jobs/"))
    return server.job(page.url.split("/")[-1], wait=600)


def assert_sound(page):
    """Nothing of the user's became markup, every control has a name, and nothing sticks out of a phone's screen."""
    assert page.locator("main img").count() == 0
    unnamed = "all => all.filter(own => !own.labels.length && !own.ariaLabel).map(own => own.outerHTML)"
    assert page.locator("input, select").evaluate_all(unnamed) == []
    size = page.viewport_size
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 375")
    page.set_viewport_size(size)


def test_its_files_need_no_key_and_carry_a_strict_policy(server):
    for path in ("/", "/console/main.js", "/console/index.html"):
        reply = server.get(path, headers={"Authorization": ""})
        assert reply.status_code == 200
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
    assert server.get("/console/%2e%2e/__init__.py", headers={"Authorization": ""}).status_code == 404
    assert server.get("/consoles", headers={"Authorization": ""}).status_code == 401


def test_swagger_ui_from_upload_to_report_to_prediction(page, server, table):
    def execute(method, path, fill):
        block = page.locator(f".opblock-{method}", has=page.locator(f'[data-path="{path}"]'))
        block.locator(".opblock-summary-control").click()
        expect(block.locator("button.execute")).to_be_visible()
        fill(block)
        block.locator("button.execute").click()
        reply = json.loads(block.locator(".live-responses-table .highlight-code pre").inner_text())
        block.locator(".opblock-summary-control").click()
        return reply

    def body(**fields):
        return lambda block: block.locator("textarea").fill(json.dumps(fields))

    def job_and_wait(block):
        block.locator('[data-param-name="id"] input').fill(job["id"])
        block.locator('[data-param-name="wait"] input').fill("100")

    page.goto("/docs")
    page.locator(".auth-wrapper .authorize").click()
    page.locator(".modal-ux input").fill(KEY)
    page.locator(".modal-ux button.authorize").click()
    page.locator(".modal-ux .btn-done").click()
    file = {"name": "table.csv", "mimeType": "text/csv", "buffer": table.write_csv().encode()}
    dataset = execute("post", "/datasets", lambda block: block.locator("input[type=file]").set_input_files(file))
    assert [column["name"] for column in dataset["columns"]] == table.columns
    job = execute("post", "/jobs", body(dataset=dataset["id"], target=TARGET, **QUICK))
    job = execute("get", "/jobs/{id}", job_and_wait)
    assert job["report"]["metrics"]["roc_auc"] > 0.8
    rows = table.head(1).to_dicts()
    assert execute("post", "/predict", body(model=job["model"], rows=rows)) == server.predict(job["model"], rows)


def test_from_a_dropped_file_to_a_report_and_a_prediction(page, server, table):
    sign_in(page)
    carrying = "([text, name]) => { const own = new DataTransfer(); own.items.add(new File([text], name)); return own }"
    dropped = page.evaluate_handle(carrying, [table.write_csv(), f"{MARKUP}.csv"])
    page.get_by_text("Drop a table here").dispatch_event("drop", {"dataTransfer": dropped})
    expect(heading(page, f"{MARKUP}.csv")).to_be_focused()
    expect(rows_of(page, "columns").locator("th")).to_have_text(table.columns)
    assert_sound(page)
    choose(page, "Target", TARGET)
    page.reload()  # the address holds the target
    press(page, "Train")

    job = shown_job(page, server)
    report, interval = job["report"], job["report"]["intervals"]["roc_auc"]
    expect(stat(page, "ROC AUC")).to_have_text(f"{report['metrics']['roc_auc']:.3f}")
    expect(page.get_by_text(f"{interval['low']:.3f} to {interval['high']:.3f}").first).to_be_visible()
    expect(rows_of(page, "blend")).to_have_count(len(report["blend"]))
    expect(rows_of(page, "importance")).to_have_count(4)
    cells = rows_of(page, "confusion matrix").locator("td").evaluate_all("all => all.map(own => own.firstChild.data)")
    assert cells == [str(count) for row in report["confusion"]["counts"] for count in row]
    drawn = "canvas => Chart.getChart(canvas)?.data.datasets[0].data.map(point => point.y)"
    plot = page.get_by_role("img", name=re.compile("^ROC")).element_handle()
    assert page.wait_for_function(drawn, arg=plot).json_value() == report["curves"]["roc"][RARE]["true_positive_rate"]
    assert_sound(page)

    follow(page, "Try a row")
    field(page, "__proto__").fill("-1.25")
    choose(page, "constructor", "toString")
    press(page, "Predict")
    row = table.row(0, named=True) | {"__proto__": "-1.25", "constructor": "toString"}
    asked = {"model": job["model"], "rows": [row], "explain": True}
    expected = ok(server.post("/predict", json=asked))["predictions"][0]
    expect(stat(page, "Label")).to_have_text(expected["label"])
    effects = [f"{own['contribution']:.3f}".replace("-0.000", "0.000") for own in expected["reasons"]]
    expect(rows_of(page, "reasons").locator("td.number")).to_contain_text(effects)
    assert_sound(page)
    field(page, "amount").fill("7")
    expect(page.get_by_text("The row has changed")).to_be_visible()
    page.go_back()
    expect(heading(page, "Headline figures")).to_be_visible()


def test_a_model_with_history_is_built_read_tried_and_deployed(page, server):
    sign_in(page, f"datasets/{server.upload(simulate_transactions(12, seed=2))}/train?target=outcome")
    page.get_by_text("Columns and other options").click()
    page.get_by_text("History", exact=True).click()
    choose(page, "Time", "time")
    press(page, "Add to Entities")
    choose(page, "Entities 1", "card")
    choose(page, "Amount", "amount")
    choose(page, "Learner", "naive_bayes")
    press(page, "Train")
    report = shown_job(page, server)["report"]
    expect(rows_of(page, "top entities")).to_contain_text([f"{report['top_entities'][0]['precision']:.1%}"])
    expect(rows_of(page, "periods")).to_have_count(len(report["periods"]))
    expect(heading(page, "History features")).to_be_visible()
    follow(page, "Try a row")
    expect(field(page, "Start from row")).to_have_value("3599")
    press(page, "Predict")
    expect(rows_of(page, "reasons").filter(has_text="card: ").first).to_be_visible()
    follow(page, "Deploy")
    field(page, "Name").fill("swipes")
    choose(page, "An event with no outcome", "Is unknown: all are reported")
    press(page, "Deploy")
    expect(heading(page, "Settings")).to_be_visible()
    assert ok(server.get("/deployments/swipes"))["unlabelled_as_legitimate"] is False


def test_the_slider_counts_what_the_held_out_predictions_give(page, server, job):
    held_out = ok(server.get(f"/jobs/{job['id']}/predictions", params={"limit": 1000}))["predictions"]
    scores = np.array([own["probabilities"][RARE] for own in held_out])
    rare = np.array([own["actual"] == RARE for own in held_out])
    thresholds = job["report"]["curves"]["roc"][RARE]["thresholds"][:0:-1]
    costs = [7 * np.sum(rare & (scores < own)) + 2 * np.sum(~rare & (scores >= own)) for own in thresholds]
    sign_in(page, f"jobs/{job['id']}")
    field(page, "Cost of a miss").fill("7")
    field(page, "Cost of a false alert").fill("2")
    field(page, "Threshold").fill("40")
    field(page, "Threshold").press("ArrowRight")
    expect(stat(page, "Alerts")).to_have_text(str(np.sum(scores >= thresholds[41])))
    expect(stat(page, "Cost")).to_have_text(str(costs[41]))
    press(page, "Find the least cost")
    expect(stat(page, "Cost")).to_have_text(str(min(costs)))


def test_every_method_has_a_form(page, server, dataset):
    sign_in(page, f"datasets/{dataset}/train")
    expect(field(page, "Learner")).to_be_visible()
    visit = """async () => {
        const seen = [];
        for (const select of document.querySelectorAll("form > .card > .fields > div > .field > select")) {
            for (const option of [...select.options].reverse()) {
                select.value = option.value;
                select.dispatchEvent(new Event("change"));
                await null;
                const form = select.parentNode.parentNode.querySelector(":scope > .nested > .fields");
                if (form) seen.push([option.text, form.children.length]);
            }
        }
        return seen;
    }"""
    families = ok(server.get("/methods"))
    del families["pruners"]  # these are chosen inside an ensemble
    listed = [[method["name"], len(method["parameters"])] for family in families.values() for method in family]
    assert sorted(page.evaluate(visit)) == sorted(listed)


def test_a_comparison_has_a_leaderboard_and_a_critical_difference_diagram(page, server, dataset, table):
    other = server.upload(table.head(200))
    sign_in(page, f"datasets/{dataset}/compare")
    choose(page, "Target", TARGET)
    press(page, "Add to Other datasets")
    choose(page, "Other datasets 1", f"table.csv ({other})")
    choose(page.get_by_role("group", name="Other datasets"), "Target", TARGET)
    for place, (label, learner) in enumerate({MARKUP: "logistic", "__proto__": "naive_bayes", "c": "cart"}.items(), 1):
        press(page, "Add to Recipes")
        field(page, f"Recipes {place}: name").fill(label)
        choose(page.get_by_role("group", name=f"Recipes {place}: value"), "Learner", learner)
    press(page, "Compare")
    ranking = shown_job(page, server)["report"]["ranking"]
    expect(rows_of(page, "leaderboard").locator("th")).to_have_text(
        [f"{own['rank']}{own['recipe']}" for own in ranking]
    )
    # Two datasets cannot tell three recipes apart.
    joined = ", ".join(own["recipe"] for own in ranking)
    expect(page.get_by_role("img", name=f"Not told apart: {joined}.")).to_be_visible()
    assert_sound(page)
    page.get_by_role("button", name="Train __proto__").first.click()
    expect(page.locator(".facts")).to_contain_text("naive_bayes")


def test_a_diagnosis_has_findings_and_a_scatter_plot(page, server, dataset):
    sign_in(page, f"datasets/{dataset}/diagnose")
    choose(page, "Target", TARGET)
    choose(page, "How to give Against", "Field by field")
    choose(page, "Column", "amount")
    press(page, "Diagnose")
    report = shown_job(page, server)["report"]
    assert report["findings"]
    expect(page.locator(".findings dd")).to_have_text([own["text"] for own in report["findings"]])
    plot = page.get_by_role("img", name="The later period").element_handle()
    drawn = "canvas => Chart.getChart(canvas)?.data.datasets.flatMap(own => own.data.map(point => point.row))"
    rows = [point["row"] for point in report["picture"]["plots"][1]["points"]]
    assert sorted(page.wait_for_function(drawn, arg=plot).json_value()) == sorted(rows)
    assert_sound(page)


def test_a_column_that_may_leak_is_left_out_only_if_the_user_says_so(page, server, table):
    leaking = server.upload(table.with_columns(refund=pl.col(TARGET) == RARE))
    sign_in(page, f"jobs/{diagnosed(server, dataset=leaking, target=TARGET)['id']}")
    expect(box := page.get_by_label("Leave out refund")).not_to_be_checked()
    box.check()
    page.route("**/comparisons", lambda route: route.fulfill(status=503))
    page.refusals = {503}
    with page.expect_request("**/comparisons") as sent:
        press(page, "Compare these recipes")
    assert sent.value.post_data_json["datasets"][0]["ignore"] == ["refund"]
    expect(page.get_by_role("alert")).to_contain_text("status 503")


def test_deploy_set_a_policy_watch_and_roll_back(page, server, dataset, job):
    sign_in(page, f"models/{job['model']}/deploy")
    field(page, "Name").fill("checkout")
    press(page, "Deploy")
    follow(page, "Drift")
    expect(heading(page, "No events yet")).to_be_visible()
    follow(page, "Policy")
    press(page, "Add to Actions")
    field(page, "Name").fill(MARKUP)
    field(page, "Threshold").fill("0.4")
    press(page, "Preview")
    expect(rows_of(page, "actions").locator("th")).to_have_text([MARKUP, "approve"])
    press(page, "Save the policy")
    expect(page.get_by_text("From a probability of 0.4")).to_be_visible()

    rows = [row | {"amount": row["amount"] + 3} for row in server.rows(dataset)]
    ok(server.post("/predict", json={"model": "checkout", "rows": rows, "event_ids": list(range(len(rows)))}))
    outcomes = [{"event_id": place, "label": row[TARGET]} for place, row in enumerate(rows)]
    ok(server.post("/deployments/checkout/outcomes", json={"outcomes": outcomes}))
    follow(page, "Drift")
    expect(page.get_by_text("Drifted: amount.")).to_be_visible()
    assert_sound(page)

    second = server.train(dataset, TARGET, **QUICK | {"recipe": {"learner": "naive_bayes"}})["model"]
    follow(page, "Overview")
    choose(page, "Challenger", f"{second} ({TARGET})")
    press(page, "Save")
    expect(rows_of(page, "history")).to_have_count(3)
    follow(page, "Performance")
    recall = ok(server.get("/deployments/checkout/performance"))["metrics"]["recall"]
    expect(stat(page, "Recall")).to_have_text(f"{recall:.3f}")
    field(page, "From (UTC)").fill("2020-01-01")
    expect(rows_of(page, "challenger")).to_have_count(6)
    assert_sound(page)

    ok(server.put("/deployments/checkout", json={"model": second}))
    page.reload()
    press(page, "Roll back")
    press(page.get_by_role("dialog"), "Roll back")
    expect(page.get_by_text(f"with {job['model']}")).to_be_visible()
    assert ok(server.get("/deployments/checkout"))["model"] == job["model"]


def test_a_revoked_key_is_asked_for_again_and_a_weak_one_is_told_why(page, server, job):
    page.refusals = {401, 403}
    weak = ok(server.post("/keys", json={"scopes": ["predict"]}))
    sign_in(page, f"jobs/{job['id']}", "wrong ключ")
    expect(page.get_by_role("alert")).to_contain_text("not known")
    sign_in(page, f"jobs/{job['id']}", weak["key"])
    expect(page.get_by_role("alert")).to_contain_text("needs a key with the scope train")
    assert page.evaluate("[localStorage.length, document.cookie]") == [0, ""]
    page.goto(f"/#/models/{job['model']}/try")
    press(page, "Predict")
    expect(heading(page, "Reasons")).to_be_visible()
    server.delete(f"/keys/{weak['id']}")
    eventually(lambda: server.get("/methods", headers={"Authorization": f"Bearer {weak['key']}"}).status_code == 401)
    press(page, "Predict")
    field(page, "API key").fill(KEY)
    press(page, "Sign in")
    expect(field(page, "Start from row")).to_be_visible()


def test_lists_are_paged_and_deletion_asks_first(page, server):
    page.refusals = {404}
    made = [server.upload(f"a,b\n{place},x\n2,y\n") for place in range(21)]
    sign_in(page, "datasets")
    expect(rows_of(page, "datasets")).to_have_count(20)
    press(page, "Next")
    row = rows_of(page, "datasets").filter(has_text=made[0])
    row.get_by_role("button").press("Enter")
    page.keyboard.press("Enter")  # the focus starts on Cancel
    ok(server.get(f"/datasets/{made[0]}"))
    page.keyboard.press("Enter")  # and returns to the row's button
    press(page.get_by_role("dialog"), "Delete")
    expect(row).to_have_count(0)
    page.goto(f"/#/datasets/{made[0]}")
    expect(page.get_by_role("alert")).to_contain_text(server.get(f"/datasets/{made[0]}").json()["detail"])


def test_many_columns_and_many_classes_are_drawn_a_page_at_a_time(page, server):
    wide = server.upload(pl.DataFrame(np.random.default_rng(0).integers(9, size=(6, 3000))))
    sign_in(page, f"datasets/{wide}")
    field(page, "Find in columns").fill("column_2999")
    expect(rows_of(page, "columns")).to_have_count(1)
    field(page, "Target").fill("column_299")
    expect(page.locator("datalist option")).to_have_count(11)
    field(page, "Find in columns").fill("")
    assert page.locator("*").count() < 2000

    values, labels = blobs([8] * 60, 2)
    job = server.train(server.upload(pl.DataFrame(values).with_columns(y=pl.Series(labels))), **QUICK)
    page.goto(f"/#/jobs/{job['id']}")
    choose(page, "Class", "41")
    expect(heading(page, "Curves for 41")).to_be_visible()
    expect(rows_of(page, "confusions")).to_have_count(10)
    assert page.locator("*").count() < 2000


def test_a_recipe_is_built_from_the_listed_methods_and_its_job_cancelled(page, server, dataset):
    """Last, since the next job would wait for the worker that replaces the cancelled one."""
    page.refusals = {422}
    sign_in(page, f"datasets/{dataset}/train")
    choose(page, "Target", TARGET)
    learners = [method["name"] for method in ok(server.get("/methods"))["learners"]]
    expect(field(page, "Learner").locator("option")).to_have_text(["Not set", *learners])
    choose(page, "Ensemble", "voting")
    press(page, "Add to Members")
    member = page.get_by_role("group", name="Members 1")
    choose(member, "Learner", "mlp")
    choose(member, "Resampler", "smote")
    field(member, "Ratio").press_sequentially("0.75")
    choose(page, "Validation", "leave_one_out")
    choose(page, "How to give Class weights", "By name")
    press(page, "Add to Class weights")
    field(page, "Class weights 1: name").fill("nobody")
    field(page, "Class weights 1: value").fill("2")
    press(page, "Train")
    expect(page.get_by_role("alert")).to_contain_text("'nobody' is not a class")
    field(page, "Class weights 1: name").fill("__proto__")
    page.get_by_text("The request as JSON").click()
    members = [{"learner": {"name": "mlp"}, "resampler": {"name": "smote", "ratio": 0.75}}]
    recipe = {"ensemble": {"name": "voting", "members": members}, "class_weights": {"__proto__": 2}}
    expected = {"dataset": dataset, "target": TARGET, "recipe": recipe, "validation": {"name": "leave_one_out"}}
    assert json.loads(page.locator("pre").inner_text()) == expected
    assert_sound(page)
    press(page, "Train")
    press(page, "Cancel the job")
    expect(heading(page, "This job was cancelled")).to_be_visible()
    assert shown_job(page, server)["request"]["recipe"]["class_weights"] == {"__proto__": 2}
