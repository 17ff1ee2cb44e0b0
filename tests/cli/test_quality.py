import csv
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.server.quality.synthetic import SIMILARITY, fill, items, matrix_file
from tests.servers import pattern
from texsim_cli.main import app
from texsim_client import InvalidArgument, Item


@pytest.fixture
def run(server, client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, *more, status=0):
        target = ["--server", server.address, "--collection", client.collection]
        done = CliRunner().invoke(app, [*command.split(), *more, *target], catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    return run


def test_a_truth_is_added_shown_evaluated_and_deleted(run, client, tmp_path):
    fill(client)
    (tmp_path / "d.csv").write_bytes(matrix_file(1 - SIMILARITY).content)
    assert json.loads(run("truth add again d.csv --json").stdout)["texture_count"] == 40
    assert "classes" in run("truth add sides --metadata side").stdout
    assert "residual variance" in run("truth show again").stdout
    first, second = (
        json.loads(run(f"evaluate --truth {name} --feature good --json").stdout)["results"][0]
        for name in ("people", "again")
    )
    assert list(first["g"]) == ["10", "20", "40", "60"]
    assert (first["g"], first["m"]) == (second["g"], second["m"])
    assert re.search(r"again +good +g@10", run("history").stdout)
    run("truth delete again")
    assert "again" not in run("truth list").stdout


def test_fail_under_sets_the_exit_status(run, client):
    fill(client)
    run("evaluate --truth people --feature good --fail-under G@5=0.5 --fail-under kendall=0.5")
    failed = run("evaluate --truth people --fail-under g@10=0.5", status=1)
    assert re.fullmatch(r"error: poor: g@10 is 0\.\d+, under 0\.5\n", failed.stderr)
    assert "no measure 'gee'" in run("evaluate --truth people --fail-under gee=0", status=1).stderr
    run("evaluate --truth people --fail-under g@10=nan", status=2)


def test_reports_stand_alone_and_keep_text_as_text(run, client, tmp_path):
    ids = ["<script>alert(1)</script>", '"><img src=x>', *"abcd"]
    client.create_collection("lbp-basic", size=64)
    client.ingest(Item(id, pattern(seed)) for seed, id in enumerate(ids))
    client.create_truth("007", labels=dict(zip(ids, "xxxyyy", strict=True)))
    outside = "=1+$<b>$.csv"
    with (tmp_path / outside).open("w", newline="") as file:
        csv.writer(file).writerows([ids, *np.subtract(1, SIMILARITY[:6, :6])])
    run(
        "evaluate --truth 007 --feature lbp-basic --outside",
        outside,
        *(f"--report=out.{kind}" for kind in ("html", "csv", "json")),
    )

    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "out.html").read_text())
    assert {*ids, outside} <= set(texts)
    assert "script" not in dict(tags)
    assert [a["src"][:14] for _, a in tags if "src" in a] == ["data:image/svg"] * 3
    assert re.findall(r"url\((.{15})", "".join(texts)) == ["data:image/jpeg"] * len(ids)

    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {(row["truth"], row["feature"]) for row in rows} == {
        ("'007", "lbp-basic"),
        ("'007", f"'{outside}"),
    }
    result = json.loads((tmp_path / "out.json").read_text())["results"][0]
    assert float(rows[0]["value"]) == result["scores"][rows[0]["measure"]]["value"]
    assert len(result["queries"]) == len(ids)


def test_trials_have_a_table_and_a_page_too(run, client, tmp_path):
    fill(client).create_truth("trials", trials=[("1", "2", "3", "4"), ("2", "3", "5", "6")])
    assert "pair-of-pairs 95%" in run("evaluate --truth trials --report out.html").stdout
    assert "derived" not in (tmp_path / "out.html").read_text()


def test_running_a_firing_monitor_fails(run, client):
    fill(client)
    added = json.loads(run("monitor add main --truth people --min g@5=0.01 --json").stdout)
    assert added["watch"]["minimums"] == {"g@5": 0.01, "index-recall": 0.9, "present": 0.95}
    run("monitor run")
    client.ingest(items(good="poor"))
    assert "down on its baseline" in run("monitor run", status=1).stdout
    assert "FIRING" in run("monitor list").stdout
    run("monitor run main --rebaseline")
    assert re.findall("firing|recovered", run("monitor history main").stdout) == [
        "firing",
        "recovered",
    ]
    run("monitor delete main")
    assert json.loads(run("monitor list --json").stdout) == {"monitors": []}


def test_a_study_of_several_files_is_added_exported_and_read_back(run, client, tmp_path):
    fill(client)
    (tmp_path / "stimuli.txt").write_text("\n".join(f"{n}.png" for n in range(40, 0, -1)))
    for name, last in (("ann", "3 1 2"), ("bo", "3 2 1")):
        (tmp_path / f"{name}.txt").write_text(f"Notes on {name}'s sitting\n\n1 2 3\n2 3 4\n{last}")
    add = "truth add study ann.txt bo.txt --ids stimuli.txt --json"
    columns = ["--column=anchor=1", "--column=positive=2", "--column=negative=3"]
    with pytest.raises(InvalidArgument, match=r"ann\.txt: .*--first-number 0 or --first-number 1"):
        run(add, *columns)
    assert json.loads(run(add, *columns, "--first-number=1").stdout)["participant_count"] == 2
    assert re.search(r"noise ceiling +0\.667", run("evaluate --truth study --report a.html").stdout)
    assert "noise ceiling</td><td>0.667" in (tmp_path / "a.html").read_text()

    for file in ("out.csv", "out.json"):
        run(f"truth export study {file}")
        run(f"truth add again {file} --replace")
        assert client.evaluate("again").results == client.evaluate("study").results
    assert "ann,'040,'039,'038" in (tmp_path / "out.csv").read_text()
    run("truth export study out.csv", status=2)


def test_a_drop_from_a_kept_report_fails_and_shows_in_markdown_and_junit(run, client, tmp_path):
    fill(client)
    run("evaluate --truth people --report base.json")
    run("evaluate --truth people --against base.json")
    client.ingest(items(good="poor"))
    (tmp_path / "a|<b>*.csv").write_bytes(matrix_file(SIMILARITY).content)
    rankers = "--feature good --feature poor --outside a|<b>*.csv"
    reports = "--report out.md --report out.xml"
    failed = run(f"evaluate --truth people --against base.json {rankers} {reports}", status=1)
    assert re.fullmatch(r"error: good: g@10 fell by 0\.\d+ from 0\.\d+ \(p = .*\)\n", failed.stderr)

    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert [case.get("classname") for case in suite.findall("testcase[failure]")] == ["good"]
    page = (tmp_path / "out.md").read_text()
    assert "\n| a\\|\\<b\\>\\*.csv | 1.000 |" in page
    assert "\n- **Failed:** good: g@10 fell" in page
