"""t-SNE, a point's neighbours, and what the interactive scatter is given. PCA is in test_analysis.py."""

import base64
import gzip
import re
from dataclasses import replace

import numpy as np
import psutil
import pytest
import torch
from sklearn.neighbors import NearestNeighbors

import digitviz
from digitviz import plot
from digitviz.analysis import tsne, tsne_fit
from digitviz.analysis.embedding import layers_of
from digitviz.analysis.layer_neighbours import layer_neighbours, nearest
from digitviz.analysis.scatter import Plane, scatter, selection
from digitviz.rebuild import WITH_TSNE
from digitviz.server import files
from tests.test_pages import markup, visit, words

RUN = digitviz.load("digits-mlp")


def values(run, layer, which):
    with torch.no_grad():
        return run.model.values_at(torch.tensor(run.test[which].images), layer).flatten(1).double().numpy()


def test_neighbours_kept_by_hand():
    groups = np.repeat([0.0, 100.0], 11)[:, None]  # each point's ten nearest are the rest of its group
    swapped = groups[[21, *range(1, 21), 0]]  # two lose all ten, and twenty lose one
    assert (tsne.neighbours_kept(groups, -groups), tsne.neighbours_kept(groups, swapped)) == (1, pytest.approx(9 / 11))


def test_among_images_on_one_point_any_ten_are_the_nearest():
    random = np.random.default_rng(0)
    piles = np.repeat(random.normal(size=(2, 5)), 50, axis=0)
    assert tsne.neighbours_kept(piles, 1000 * piles[:, :2] + random.normal(size=(100, 2))) == 1


def test_tsne_parts_clusters_that_its_start_had_mixed():
    random, cluster = np.random.default_rng(0), np.arange(120) % 3
    rows = (20 * np.eye(8)[cluster] + random.normal(size=(120, 8))).astype(np.float32)
    places = tsne_fit.fit(rows, random.normal(size=(120, 2)))
    assert (cluster[NearestNeighbors(n_neighbors=5).fit(places).kneighbors()[1]] == cluster[:, None]).all()


@pytest.mark.parametrize("name", WITH_TSNE)
def test_the_shipped_maps_are_ready_and_belong_to_their_weights(name):
    run = digitviz.load(name)
    assert all(tsne.is_ready(run.at(epoch), layer) for epoch in run.epochs for layer in layers_of(run))
    found = tsne.tsne(run, "output")
    kept = tsne.neighbours_kept(values(run, "output", found.indices), found.points)
    assert found.kept_by_pca < found.kept == pytest.approx(kept, abs=0.005)


def test_a_layer_that_tells_nothing_apart_is_not_said_to_keep_neighbours():
    assert "at epoch 0. They all fall on one point." in words(visit("/Embedding?net=mnist-linear&tsne=1&epoch=0"))


def test_the_job_writes_no_file_reports_its_progress_and_finds_what_a_notebook_does(monkeypatch, tmp_path):
    run, shares = digitviz.load("digits-linear"), []
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    found = tsne.tsne_as_a_job(run, "output", shares.append)
    assert shares == sorted(shares) and 0 < shares[0] < shares[-1] == 1
    assert found.kept == pytest.approx(tsne.tsne(replace(run), "output").kept, abs=0.02)


def test_a_stopped_job_leaves_no_process():
    before = psutil.Process().children()
    with pytest.raises(ZeroDivisionError):
        tsne.tsne_as_a_job(RUN, "output", lambda done: done / 0)
    assert set(psutil.Process().children()) <= set(before)


def test_no_link_starts_tsne():
    page = words(visit("/Embedding?net=digits-mlp-shuffled&tsne=1"))
    assert "Run t-SNE on hidden1" in page and "of the variance" in page and "t-SNE shows" not in page


@pytest.mark.parametrize(
    ("name", "layer"), [("digits-mlp", "hidden1"), ("mnist-mlp", "pixels"), ("mnist-cnn", "conv2")]
)
def test_neighbours_are_those_of_a_search_through_everything(name, layer):
    run = digitviz.load(name)
    picture = scatter(run, Plane(layer))
    rows = np.vstack([values(run, layer, part) for part in np.array_split(picture.indices, 20)])
    for image in (0, 8, 247):
        distances, found = np.linalg.norm(rows - rows[image], axis=1), layer_neighbours(run, picture, image)
        assert found.gallery.indices == distances.argsort()[:11].tolist()
        assert found.distances == pytest.approx(np.sort(distances)[:11], rel=1e-4)
        on_the_plane = np.linalg.norm(picture.points - picture.points[image], axis=1).argsort()[1:11]
        assert found.near_in_picture == len(set(on_the_plane) & set(found.gallery.indices))
        assert found.dimensions == rows.shape[1]


def test_the_search_stays_exact_when_its_summaries_say_little(monkeypatch):
    monkeypatch.setattr("digitviz.analysis.layer_neighbours.DIRECTIONS", 1)
    monkeypatch.setattr("digitviz.analysis.layer_neighbours.BATCH", 10)
    run, others = RUN.renamed("with caches of its own"), np.arange(20, len(RUN.test))
    rows = values(run, "hidden1", slice(None))
    for image in range(20):
        distances = np.sort(np.linalg.norm(rows[others] - rows[image], axis=1))
        assert nearest(run, "hidden1", image, others)[1] == pytest.approx(distances[:10], rel=1e-4)


def test_a_sample_keeps_the_images_own_numbers():
    run = digitviz.load("mnist-linear")
    picture = scatter(run, Plane("output"), tsne.tsne(run, "output"))
    wrong = run.predict(run.test[picture.indices].images).argmax(1) != run.test.labels[picture.indices]
    assert selection(run, picture, (), ()).gallery.indices == picture.indices[wrong][:24].tolist()
    outsider = min(set(range(len(run.test))) - set(picture.indices))
    assert layer_neighbours(run, picture, outsider).near_in_picture is None
    assert plot.tsne(run).data["image"].tolist() == picture.indices.tolist()


def test_the_browser_is_given_the_points_and_the_images():
    page, picture = markup(visit("/Embedding?live=1")), scatter(RUN, Plane("hidden1"))
    places = np.frombuffer(base64.b64decode(re.search('data-places="([^"]*)', page)[1]), "<u2").reshape(2, -1).T
    assert picture.low + places / 65_000 * (picture.high - picture.low) == pytest.approx(picture.points, abs=1e-3)
    for run in (RUN, digitviz.load("digits-mlp-shuffled")):
        content, _ = files._find(files.images_address(run).split("/")[-1])
        assert np.frombuffer(gzip.decompress(content), "u1") == pytest.approx(255 * run.test.images.ravel(), abs=0.51)
    assert files._find("images-0") is None
