"""Free text, names and tags as inputs."""

import unicodedata

import numpy as np
import pandas as pd
import pytest

import sprat as package

pytestmark = pytest.mark.filterwarnings("ignore::sprat.SpratWarning")

ENGLISH = ["lovely", "superb", "délicieux"], ["awful", "soggy", "rude"], " "
CHINESE = ["好吃", "满意", "推荐"], ["难吃", "失望", "太慢"], ""
TAGS = ["gold", "vip", "new"], ["late", "fraud", "lost"], ";"


def reviews(rows, language=ENGLISH, seed=0):
    """One word of eight decides the label, and no two texts are alike."""
    random = np.random.default_rng(seed)
    good, bad, gap = language
    letters = list("abcdefghijklmnop" if gap else "的一是在不了有和人这中大为上个国")
    y = random.choice(["good", "bad"], rows)
    texts = []
    for label in y:
        words = ["".join(random.choice(letters, 3)) for _ in range(7)]
        words.insert(random.integers(8), random.choice(good if label == "good" else bad))
        texts.append(gap.join(words))
    return pd.DataFrame({"review": texts, "noise": random.random(rows), "y": y})


def accuracy(model, frame):
    return np.mean(model.predict(frame) == frame["y"])


@pytest.fixture(scope="module")
def model():
    return package.train(reviews(600))


@pytest.mark.parametrize("language", [ENGLISH, CHINESE, TAGS], ids=["english", "chinese", "tags"])
@pytest.mark.parametrize("columns", [["review", "y"], ["review", "noise", "y"]])
def test_text_is_learnt_with_no_flag(language, columns):
    model = package.train(reviews(600, language)[columns])
    assert accuracy(model, reviews(300, language, seed=1)) > 0.97


def test_case_width_and_composition_do_not_matter(model):
    frame = reviews(50, seed=1)
    wide = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
    for respell in (
        str.upper,
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.translate(wide),
    ):
        respelled = frame.assign(review=frame["review"].map(respell))
        assert not respelled.equals(frame)
        assert np.array_equal(model.predict_proba(respelled), model.predict_proba(frame))


def test_a_row_is_predicted_alike_alone_and_among_others(model):
    frame = reviews(6, seed=1)
    frame.loc[:3, "review"] = [None, "12", "2020-01-01", "superb " * 50_000]
    alone = [model.predict_proba(frame.iloc[[row]])[0] for row in range(len(frame))]
    np.testing.assert_allclose(alone, model.predict_proba(frame), rtol=1e-6)


def test_the_model_holds_no_text(tmp_path):
    frame = reviews(300)
    frame.loc[:1, "review"] = ["zqx97 1234", "ZQX97  1234"]  # A row that was entered twice.
    package.train(frame).save(tmp_path / "a.sprat")
    saved = (tmp_path / "a.sprat").read_bytes()
    assert not any(word in saved for word in (b"zqx97", b"lovely"))
    # Nor can a guess be confirmed: an n-gram of one text alone is not even there as a hash.
    guesses = pd.DataFrame({"review": ["zqx97", "zqx97 1234"], "noise": 0.5})
    slots = package.load(tmp_path / "a.sprat").onnx_inputs(guesses)["ngrams"]
    assert np.count_nonzero(slots[1]) <= 1  # Of 40 hashes, one may be another n-gram's by chance.


def test_importance_names_the_text(model):
    first, second = model.evaluate(reviews(300, seed=1), importance=True)["importance"]["columns"]
    assert (first["name"], second["name"]) == ("review", "noise")
    assert first["mean"] > 0.5 > 10 * abs(second["mean"])


def test_a_table_on_disk_learns_the_same_text(tmp_path):
    reviews(80_000).to_csv(tmp_path / "a.csv", index=False)
    model = package.train(tmp_path / "a.csv", memory="24MB", epochs=1, members=1, hidden=8)
    assert any("streamed" in note for note in model.report["notes"])
    in_memory = model.predict_proba(tmp_path / "a.csv")
    assert np.array_equal(model.predict_proba(tmp_path / "a.csv", memory="16MB"), in_memory)
    assert accuracy(model, reviews(300, seed=1)) > 0.97


def test_text_that_says_nothing_is_left_out_unless_it_is_named():
    frame = reviews(500)
    frame["y"] = frame["noise"] > 0.5
    notes = package.train(frame).report["notes"]
    assert any("nothing to learn from" in note for note in notes)
    assert any("n-grams" in note for note in package.train(frame, text="review").report["notes"])


def test_a_new_job_title_is_judged_by_its_words():
    random = np.random.default_rng(0)
    fields = ["".join(random.choice(list("abcdefghij"), 6)) for _ in range(80)]
    senior = random.random(80) < 0.5
    titles = np.array(
        [f"{'Head' if up else 'Aide'} {field}" for up, field in zip(senior, fields, strict=True)]
    )
    job = random.integers(0, 80, 1000)
    frame = {"title": titles[job], "pay": 50 + 40 * senior[job] + random.normal(size=1000)}
    head, aide = package.train(frame).predict({"title": ["Head gardener", "Aide gardener"]})
    assert head > aide + 20


def test_a_serial_code_of_a_sorted_file_is_no_input():
    random = np.random.default_rng(0)
    frame = {
        "ref": [f"A-{row}" for row in range(600)],
        "x": random.random(600),
        "y": [0] * 300 + [1] * 300,
    }
    assert package.train(frame).report["validation"]["model"] > 0.67


def test_a_file_sorted_by_its_label_draws_no_warning_of_a_leak():
    assert package.train(reviews(600).sort_values("y"), epochs=5).report["warnings"] == []


def test_a_code_that_only_names_its_group_is_no_input(brief):
    random = np.random.default_rng(0)
    patient = random.permutation(2000) // 20
    names = np.array(["".join(random.choice(list("ABCDEFGH"), 5)) for _ in range(100)])
    frame = pd.DataFrame({"patient": patient, "x": random.random(2000), "y": patient % 2})
    frame["sample"] = [f"{names[who]}-{row}" for row, who in enumerate(patient)]
    notes = package.train(frame, target="y", group_column="patient", **brief).report["notes"]
    assert not any("n-grams" in note for note in notes)
