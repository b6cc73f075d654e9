"""`lang="zh"`, which lasts for one call."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sprat

ROWS = np.arange(60)
TABLE = {"id": [f"r{row}" for row in ROWS], "x": ROWS % 7 / 2, "y": ROWS % 7 + ROWS % 3 > 3}


def message_of(call, *arguments, **options):
    with pytest.raises(sprat.Error) as caught:
        call(*arguments, **options)
    return str(caught.value)


def test_errors_spell_flags_as_keywords():
    assert message_of(sprat.train, TABLE, momentum=0.5, lang="zh") == (
        "`momentum` 只用于 SGD。 请加上 optimizer='sgd'。"
    )
    assert message_of(sprat.train, TABLE, memory="x", lang="zh").startswith("`memory` 需要形如")
    assert "、`waves`、" in message_of(sprat.train, TABLE, plain=True, knots=3, lang="zh")
    assert message_of(sprat.train, TABLE, lang="fr") == '`lang` takes one of en, zh, not "fr".'


def test_a_model_is_the_same_and_keeps_no_language(tmp_path):
    with pytest.warns(sprat.SpratWarning, match="已忽略 'id' .标识符") as caught:
        chinese = sprat.train(TABLE, lang="zh")
    assert [warning.message.code for warning in caught] == ["columns_left_out"]
    with pytest.warns(sprat.SpratWarning, match="left out 'id' .identifier"):
        english = sprat.train(TABLE)
    assert chinese.__getstate__()["file"] == english.__getstate__()["file"]
    assert chinese.summary() == english.summary()
    assert chinese.report["notes"][0].startswith("data    ")
    assert "60 行" in chinese.report["notes"][0]
    assert "the model needs" in message_of(chinese.predict, {"z": [1]})
    assert "模型需要列" in message_of(english.predict, {"z": [1]}, lang="zh")

    other = tmp_path / "other.txt"
    other.write_text("something else entirely")
    assert "这不是 sprat 模型" in message_of(sprat.load, other, lang="zh")
    assert "会覆盖这个文件" in message_of(english.save, other, lang="zh")
    assert "会覆盖这个文件" in message_of(english.export_onnx, other, lang="zh")
    assert "this is not a sprat model" in message_of(sprat.load, other)


def test_an_estimator_fits_and_predicts_in_its_language():
    X = np.arange(60.0).reshape(-1, 1)
    estimator = sprat.Regressor(lang="zh")
    assert "不够分成" in message_of(estimator.fit, X[:3], X[:3, 0])
    with pytest.warns(sprat.SpratWarning, match="缺失值"):
        estimator.fit(X, X[:, 0] + 20 * np.sin(ROWS)).predict([[np.nan]])


def test_threads_keep_their_own_language(tmp_path):
    path = tmp_path / "ragged.csv"
    path.write_text("a,b\n" + "1,2\n" * 5000 + "1,2,3\n")
    languages = ["zh", None] * 40
    with ThreadPoolExecutor(4) as pool:
        messages = pool.map(lambda lang: message_of(sprat.read_csv, path, lang=lang), languages)
    assert ["第 5002 行" in message for message in messages] == [True, False] * 40


def test_the_locale_does_not_change_the_package():
    code = "import sprat; sprat.train({'x': [1, 2], 'y': [3, 3]})"
    environment = os.environ | {"LC_ALL": "zh_CN.UTF-8"}
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert b"nothing to learn" in result.stderr
