"""Training, and bringing a network or data, in the browser."""

import re
import subprocess
import sys

import numpy as np
from playwright.sync_api import expect

import digitviz
from benchmarks.harness import serve
from digitviz.analysis.responses import score
from digitviz.importing.networks import export
from tests.browser.tools import button, download, go_to, press, toast


def upload(page, path, label):
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_title(f"Take out {path.name}")).to_be_visible()
    page.reload()
    press(page, label)


def test_two_visitors_get_a_lone_runs_result_and_can_compare_it(visit):
    pages = [visit("/Train?seed=5") for _ in range(2)]
    for page in pages:
        page.get_by_role("button", name=re.compile("^Train")).click()
    wanted = str(score(digitviz.train(digitviz.Recipe(seed=5))))
    for page in pages:
        expect(page.get_by_text(wanted)).to_be_visible()
        expect(page).to_have_url(re.compile("net=run-"))
    for label, name in (("Download the weights", ".safetensors"), ("The report", ".md"), ("A PyTorch script", ".py")):
        assert download(page, label).suggested_filename.endswith(name)
    page.get_by_text("Compare with digits-mlp").click()
    expect(page.get_by_role("heading", name=re.compile("with seed 5 fixes"))).to_be_visible()


def test_watching_waiting_and_stopping(visit):
    first, second = visit("/Train?net=mnist-mlp&epochs=100"), visit("/Train")
    press(first, "Train")
    expect(first.get_by_role("heading", name="The first weights")).to_be_visible()
    press(second, "Can a rate kill units?")
    expect(second.get_by_text("1 job ahead of yours")).to_be_visible()
    first.reload()
    expect(first.get_by_role("heading", name="The first weights")).to_be_visible()
    go_to(first, "Units")
    press(first, "Stop")
    expect(toast(first)).to_contain_text("Stopped at")
    first.go_back()
    expect(first.get_by_text("Press Train")).to_be_visible()
    expect(second.get_by_text(re.compile(r"with \d\d dead units"))).to_be_visible()


def test_a_diverging_run_says_what_to_change(visit):
    page = visit("/Train?rate=10000&activation=leaky-relu")
    press(page, "Train")
    expect(page.locator(".notice")).to_contain_text("Try a rate of 1000")
    expect(button(page, "Train")).to_be_visible()


def test_an_uploaded_network_is_its_visitors_alone(visit, server, tmp_path):
    (tmp_path / "model.pkl").write_bytes(b"\x80\x04K\x01.")
    (tmp_path / "mine.safetensors").write_bytes(export(digitviz.load("digits-linear")))
    page = visit("/Train?view=network")
    upload(page, tmp_path / "model.pkl", "Add the network")
    expect(page.locator(".notice")).to_contain_text("np.savez")
    upload(page, tmp_path / "mine.safetensors", "Add the network")
    page.get_by_text("Open it", exact=True).click()
    expect(page.locator(".stats")).to_contain_text("347 of 360")
    page.reload()
    expect(page.locator(".stats")).to_contain_text("347 of 360")
    expect(visit("/?net=my.network").locator(".notice")).to_have_text("The network my.network is not on this server.")
    assert not (server.home / "networks").exists()


def test_a_doubtful_guess_waits_for_its_visitor(visit, tmp_path):
    first, *rest = digitviz.load("digits-mlp").model.snapshot().values()
    np.savez(tmp_path / "mine.npz", first / 255, *rest)
    page = visit("/Train?view=network")
    upload(page, tmp_path / "mine.npz", "Add the network")
    assumed = page.locator(".lead", has_text="Assumed: pixels from 0 to 255")
    expect(assumed).to_contain_text("Is this the network that you trained?")
    expect(page.locator("option", has_text="my.network")).to_have_count(0)
    page.get_by_label("Untrained").click()  # with other settings, the question no longer holds
    expect(assumed).to_have_count(0)
    press(page, "Add the network")
    press(page, "Yes, add it")
    expect(page.locator(".lead", has_text="349 of 360")).to_be_visible()
    expect(assumed).to_be_visible()
    expect(page.locator("option", has_text="my.network")).to_have_count(1)


def test_uploaded_data_trains_and_never_reaches_the_disk(visit, tmp_path):
    digits = digitviz.load_data("digits")
    rows = np.column_stack([digits.labels["train"], digits.pixels("train").reshape(-1, 64)])
    np.savetxt(tmp_path / "own.csv", rows, "%d", ";")
    with serve() as fresh:
        page = visit("/Train?view=data", at=fresh)
        upload(page, tmp_path / "own.csv", "Add the data")
        page.get_by_text("Train a network on it").click()
        press(page, "Train")
        page.get_by_text("Open its units").click()
        expect(page.get_by_text("Of 32 units")).to_be_visible()
        page.reload()
        expect(page.get_by_text("Of 32 units")).to_be_visible()
        expect(page.locator(".notice")).to_have_count(0)
        page.go_back()
        for label in ("A PyTorch script", "The script's images"):
            file = download(page, label)
            file.save_as(tmp_path / file.suggested_filename)
        printed = subprocess.check_output([sys.executable, tmp_path / "train.py"], text=True)
        expect(page.locator(".lead", has_text="This recipe")).to_contain_text(printed.removesuffix(" right on test\n"))
        assert not fresh.home.exists()


def test_training_works_when_nothing_can_be_saved(visit):
    with serve() as fresh:
        fresh.home.write_text("a file in the folder's place")
        page = visit("/Train?seed=6", at=fresh)
        press(page, "Train")
        page.get_by_text("Open its units").click()
        expect(page.get_by_text("Of 32 units")).to_be_visible()
        page = visit("/Classroom", at=fresh)
        press(page, "Open a room")
        expect(toast(page)).to_contain_text("DIGITVIZ_HOME")
