"""Arrays, pictures, splits and limits. CSV has a file of its own."""

import gzip
import io
import struct
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from digitviz.errors import UserError
from digitviz.importing.data import BROWSER_BYTES, BROWSER_LIMITS, Options, from_path, from_uploads, options_from
from digitviz.store import data as store

LABELS = np.arange(30) % 3
IMAGES = np.zeros((30, 6, 6), np.uint8)
IMAGES[:, 1:-1, 1:-1] = np.random.default_rng(0).integers(0, 256, (30, 4, 4))
IMAGES[:, 1, 1] = 255
NAMES = np.array(["ant", "bee", "cat"])


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def npy_header(shape):
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), {"descr": "u1", "fortran_order": False, "shape": shape})
    return file.getvalue()


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.astype(np.uint8).tobytes()


def png(array):
    Image.fromarray(array).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def folders(images=IMAGES, top=""):
    return {f"{top}{NAMES[LABELS[n]]}/{n:02}.png": png(image) for n, image in enumerate(images)}


def read(files, **options):
    return from_uploads(files, "mine", Options(**options))


def read_arrays(options=None, **arrays):
    return read({"a.npz": npz(**{"images": IMAGES, "labels": LABELS} | arrays)}, **options or {})


def pairs(images, labels):
    return sorted((image.astype(float).tolist(), int(label)) for image, label in zip(images, labels, strict=True))


def contents(data, *splits):
    return sorted(pair for split in splits or data.labels for pair in pairs(data.pixels(split), data.labels[split]))


EXPECTED = pairs(IMAGES, LABELS)


def test_options_from_text():
    assert options_from(" ", "", " ", 0) == Options()
    assert options_from("ant, big bee", " last ", "28 × 20", 3) == Options(("ant", "big bee"), "last", (28, 20), 3)


@pytest.mark.parametrize(
    "typed",
    [{"classes": "ant"}, {"classes": "a,,b"}, {"shape": "28"}, {"shape": "1x9"}, {"shape": "9x65"}, {"seed": -1}],
)
def test_nonsense_options_are_refused(typed):
    with pytest.raises(UserError, match=next(iter(typed))[:5]):
        options_from(**{"classes": "", "label": "", "shape": "", "seed": 0} | typed)


@given(st.text(), st.text(), st.text() | st.from_regex(r"\d+x\d+"), st.integers())
def test_any_typed_options_give_a_data_set_or_a_message(classes, label, shape, seed):
    with suppress(UserError):
        from_uploads(SAMPLES[-1], "mine", options_from(classes, label, shape, seed))


@pytest.mark.parametrize(
    "keys", ["images labels", "X y", "data target", "arr_0 arr_1", "trainX trainY", "x_test y_test"]
)
def test_npz_keys(keys):
    assert contents(read({"a.npz": npz(**dict(zip(keys.split(), (IMAGES, LABELS), strict=True)))})) == EXPECTED


@pytest.mark.parametrize(
    "images",
    [
        IMAGES[..., None],
        IMAGES[:, None],
        IMAGES.reshape(30, 36),
        np.stack([IMAGES] * 3, -1),
        np.stack([IMAGES] * 3, 1),
        np.asfortranarray(IMAGES.astype(">f8")),
    ],
)
def test_layouts_of_images(images):
    data = read_arrays(images=images)
    assert contents(data) == EXPECTED
    assert (data.pixels("train").dtype, data.labels["train"].dtype, data.peak) == (np.uint8, np.int64, 255)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (np.eye(3)[LABELS], "0 1 2"),
        (LABELS[:, None], "0 1 2"),
        (LABELS + 1.0, "1 2 3"),
        (LABELS * 9 - 1, "-1 8 17"),
        (NAMES[LABELS], "ant bee cat"),
        (NAMES[LABELS].astype("S"), "ant bee cat"),
    ],
)
def test_kinds_of_label(labels, classes):
    data = read_arrays(labels=labels)
    assert (contents(data), data.classes) == (EXPECTED, tuple(classes.split()))


def test_given_names_follow_numbers_in_order_and_match_words():
    classes = {"classes": ("cat", "bee", "ant")}
    assert contents(read_arrays(classes, labels=LABELS + 1)) == EXPECTED
    assert contents(read_arrays(classes, labels=NAMES[LABELS])) == pairs(IMAGES, 2 - LABELS)
    with pytest.raises(UserError, match="4 class names for 3 labels, from 1 to 3"):
        read_arrays({"classes": tuple("abcd")}, labels=LABELS + 1)


@pytest.mark.parametrize("labels", [[3, 7], [4, 4], [1, 2, 9], [0, 0, 0, 5]])
def test_a_few_drawings_from_a_classroom(labels):
    images = IMAGES[: len(labels)]
    data = read_arrays(images=images, labels=labels, classes=list("0123456789"))
    assert (contents(data), data.classes) == (pairs(images, labels), tuple("0123456789"))
    assert all(len(data.labels[split]) for split in ("train", "test"))
    assert "'6' (0)" in data.about
    store.save(data)
    assert contents(store.load("mine")) == contents(data)


def test_a_class_may_have_no_test_image():
    data = read_arrays(x_test=IMAGES[:2], y_test=LABELS[:2])
    assert (len(data.classes), data.labels["test"].tolist()) == (3, [0, 1])


def test_names_stay_plain_text_through_the_store():
    names = ("<b>a</b>", "=1+1", "$x$ [a](b)")
    store.save(data := read_arrays(classes=names))
    stored = store.load("mine")
    assert (stored.classes, stored.fingerprint, contents(stored)) == (names, data.fingerprint, EXPECTED)


def test_the_split_is_by_class_and_seeded():
    data = read_arrays()
    sizes = {split: np.bincount(labels).tolist() for split, labels in data.labels.items()}
    assert sizes == {"train": [7] * 3, "validation": [1] * 3, "test": [2] * 3}
    assert contents(read_arrays(), "test") == contents(data, "test") != contents(read_arrays({"seed": 1}), "test")


def test_the_fingerprint_covers_pixels_labels_splits_and_names():
    changes = [{}, {"images": IMAGES // 2}, {"labels": 2 - LABELS}, {"options": {"seed": 1}}, {"classes": NAMES}]
    assert len({read_arrays(**change).fingerprint for change in changes}) == 5
    assert read_arrays(images=IMAGES.astype(float)).fingerprint == read_arrays().fingerprint


def split_files(form):
    x, y = IMAGES[:21], LABELS[:21]
    tx, ty = IMAGES[21:], LABELS[21:]
    plain = {"train-images-idx3-ubyte": idx(x), "train-labels-idx1-ubyte": idx(y)}
    plain |= {"t10k-images.idx3-ubyte": idx(tx), "t10k-labels.idx1-ubyte": idx(ty)}
    return {
        "keras": {"a.npz": npz(x_train=x, y_train=y, x_test=tx, y_test=ty)},
        "two npz": {"train.npz": npz(images=x, labels=y), "test.npz": npz(images=tx, labels=ty)},
        "idx": plain,
        "idx gzipped": {f"{name}.gz": gzip.compress(content) for name, content in plain.items()},
        "idx zipped": {"a.zip": zipped(plain | {"README.txt": b"Hello"})},
        "pictures": {"a.zip": zipped(folders(x, "set/train/") | folders(tx, "set/test/"))},
        "two zips": {"train.zip": zipped(folders(x, "train/")), "test.zip": zipped(folders(tx))},
    }[form]


@pytest.mark.parametrize("form", ["keras", "two npz", "idx", "idx gzipped", "idx zipped", "pictures", "two zips"])
def test_a_given_test_split_is_kept(form, tmp_path):
    for name, content in split_files(form).items():
        (tmp_path / name).write_bytes(content)
    data = from_path(tmp_path, "mine", Options())
    assert (contents(data, "test"), contents(data)) == (pairs(IMAGES[21:], LABELS[21:]), EXPECTED)
    assert len(data.labels["validation"]) == 3
    assert all(data.pixels(split).flags.writeable and data.pixels(split).flags.c_contiguous for split in data.labels)
    assert read(split_files(form)).fingerprint == data.fingerprint


@pytest.mark.parametrize("files", [{"ant.zip": zipped(folders())}, {"ant.zip": zipped(folders(top="ant/"))}])
def test_a_zip_may_be_named_after_a_class(files):
    assert contents(read(files)) == EXPECTED


def test_a_folder_of_pictures_with_litter_and_a_linked_class(tmp_path):
    litter = {"__MACOSX/ant/._00.png": b"x", "ant/._00.png": b"x", ".DS_Store": b"x", "bee/Thumbs.db": b"x"}
    for name, content in (folders() | litter).items():
        (path := tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    (tmp_path / "set/cat").symlink_to((tmp_path / "set/cat").rename(tmp_path / "elsewhere"))
    for data in from_path(tmp_path / "set", "mine", Options()), read({"a.zip": zipped(folders() | litter)}):
        assert (contents(data), data.classes) == (EXPECTED, tuple(NAMES))


@pytest.mark.parametrize("colour", [None, 0, 255])
def test_ink_on_paper_or_on_nothing_becomes_high(colour):
    images = 255 - IMAGES if colour is None else np.stack([np.full_like(IMAGES, colour), IMAGES], -1)
    data = read({"a.zip": zipped(folders(images))})
    assert contents(data) == EXPECTED
    assert "inverted" in data.about


def test_grey_paper_becomes_zero():
    assert contents(read_arrays(images=200 - IMAGES // 2)) == pairs(IMAGES // 2, LABELS)


def test_large_pictures_are_shrunk():
    files = {"a.zip": zipped(folders(IMAGES.repeat(20, 1).repeat(10, 2)))}
    assert read(files).shape == (64, 32)
    assert contents(read(files, shape=(6, 6))) == EXPECTED


REFUSED = {
    "pickled": {"labels": LABELS.astype(object)},
    "30 images, but": {"labels": LABELS[:20]},
    "2 to 64 classes": {"labels": LABELS * 0},
    "65 different labels": {"images": np.ones((65, 2, 2)), "labels": np.arange(65)},
    "'0.5' cannot be a label": {"labels": LABELS / 2},
    "not one-hot": {"labels": np.ones((30, 3))},
    "from -1 to 1": {"images": IMAGES / 127.5 - 1},
    "nan": {"images": IMAGES * np.nan},
    "64 pixels a side": {"images": np.ones((30, 65, 65))},
    "--shape": {"images": np.ones((30, 12))},
    "different scales": {"x_test": IMAGES / 255, "y_test": LABELS},
    "different shapes": {"x_test": IMAGES[:, :4], "y_test": LABELS},
    "No training image has the label '3'": {"x_test": IMAGES, "y_test": LABELS + 1},
    "Two classes are called 'a'": {"classes": list("aab")},
    "One image": {"images": IMAGES[:1], "labels": [0], "classes": NAMES},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_arrays_are_refused_by_cause(cause):
    with pytest.raises(UserError, match=cause):
        read_arrays(**REFUSED[cause])


REFUSED_FILES = {
    "Found no data": {"a.pkl": b"\x80\x04."},
    "It holds 'foo'": {"a.npz": npz(foo=IMAGES)},
    "'images.npy' claims a shape": {"a.npz": zipped({"images.npy": npy_header((2**20, 2**20))})},
    "labels are missing": {"images.idx": idx(IMAGES)},
    "claims a shape": {"images.idx": struct.pack(">HBB3I", 0, 8, 3, 2**31, 2**31, 28)},
    "not a gzip": {"images.idx.gz": gzip.compress(idx(IMAGES))[:-20]},
    "class of 'ant/old/1.png'": {"a.zip": zipped(folders() | {"ant/old/1.png": png(IMAGES[0])})},
    "'bee/x.png': The file is not a picture": {"a.zip": zipped(folders() | {"bee/x.png": b"x"})},
}


@pytest.mark.parametrize("cause", REFUSED_FILES)
def test_bad_files_are_refused_by_cause(cause):
    with pytest.raises(UserError, match=cause):
        read(REFUSED_FILES[cause])


def test_a_path_that_is_not_there(tmp_path):
    with pytest.raises(UserError, match="No such file"):
        from_path(tmp_path / "nothing", "mine", Options())


TOO_LARGE = {
    "12 MB": lambda: {"a.csv": bytes(BROWSER_BYTES + 1)},
    "64 MB": lambda: {"a.zip": zipped({"a.csv": bytes(2**26 + 1)})},
    "unpacked bytes": lambda: {"a.csv.gz": gzip.compress(bytes(2**20)) * 2000},
    "16,777,216 pixels": lambda: {"a.npz": npz(images=np.ones((4097, 64, 64), np.uint8), labels=np.ones(4097))},
    "pixels": lambda: {"a.zip": zipped(dict.fromkeys(["a/1.png", "b/1.png"], png(np.ones((3000, 3000), bool))))},
    "images or rows": lambda: {"a.csv": b"\n" * 2**23},
    "20,000 files": lambda: {"a.zip": b"PK\x01\x02" * 20_001},
}


@pytest.mark.parametrize("limit", TOO_LARGE)
def test_the_browser_refuses_too_much_in_little_memory(limit):
    files = TOO_LARGE[limit]()
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=f"limit .*{limit}.* digitviz add-data"):
            read(files)
        assert tracemalloc.get_traced_memory()[1] < 90 * 2**20
    finally:
        tracemalloc.stop()


def test_the_browser_stops_decoding_when_its_time_is_up(monkeypatch):
    monkeypatch.setitem(BROWSER_LIMITS, "seconds", -1)
    with pytest.raises(UserError, match=r"seconds\. This command has no limit"):
        read(folders())


@given(st.integers(0, 2**32), st.tuples(st.integers(3, 9), st.integers(3, 9)), st.sampled_from([1, 16, 255]))
def test_every_format_gives_back_what_was_written(seed, shape, peak):
    random = np.random.default_rng(seed)
    images, labels = np.zeros((30, *shape), np.uint8), random.permutation(LABELS)
    images[:, 1:-1, 1:-1] = random.integers(0, peak + 1, images[:, 1:-1, 1:-1].shape)
    images[:, 1, 1] = peak
    np.savetxt(table := io.BytesIO(), np.c_[labels, images.reshape(30, -1)], "%d", ",")
    for files in (
        {"a.npz": npz(images=images, labels=labels)},
        {"images.idx": idx(images), "labels.idx": idx(labels)},
        {"a.zip": zipped({f"{labels[n]}/{n}.png": png(images[n]) for n in range(30)})},
        {"a.csv": table.getvalue()},
    ):
        data = read(files, shape=shape, seed=seed)
        assert (contents(data), data.peak) == (pairs(images, labels), peak)


SAMPLES = [
    {"a.npz": npz(images=IMAGES, labels=LABELS, classes=NAMES)},
    {"images.idx": idx(IMAGES[:4]), "labels.idx": idx(LABELS[:4])},
    {"images.idx.gz": gzip.compress(idx(IMAGES), mtime=0), "labels.idx": idx(LABELS)},
    {"a.zip": zipped(folders(IMAGES[:4]))},
    folders(IMAGES[:4]),
    {"a.csv": b'Title\nid,label,p1,p2,p3,p4\n1,"a",0,9,0,0\n2,b,0,0.5,3,0\n3,a,0,0,1,0\n'},
    {"a.csv": b"0;0,5;0;0;1\n0;0;1;0;2\n0;0;1;0;1\n"},
]
SCRAPS = st.binary(max_size=4) | st.sampled_from([b'"', b",", b";", b"\n", b"\r", b" ", b"-", b"nan", b"1e99", b"# "])


@settings(max_examples=400)
@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0, 999), st.integers(0, 4), SCRAPS), max_size=4))
def test_mutated_files_give_a_data_set_or_a_message(files, edits):
    name = next(iter(files))
    content = bytearray(files[name])
    for place, length, scrap in edits:
        start = place * len(content) // 1000
        content[start : start + length] = scrap
    with suppress(UserError):
        data = read(files | {name: bytes(content)})
        assert all(0 <= data.images(split).min() <= data.images(split).max() <= 1 for split in data.labels)


@given(st.binary(), st.sampled_from(["npz", "idx", "csv", "csv.gz", "zip", "png"]))
def test_random_bytes_give_a_message(content, ending):
    with pytest.raises(UserError):
        read({f"a.{ending}": content})
