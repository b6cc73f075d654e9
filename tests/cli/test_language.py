"""Every command in Chinese, and what the language must leave alone."""

import os
import re
import subprocess
import sys
import unicodedata

import pytest
from reports import read_page

ZH = ("--lang", "zh")
COMMANDS = ["train", "tune", "predict", "evaluate", "inspect", "export", "devices", "bench"]
# What is typed or named: code, users' text, flags, files, and identifiers such as log_loss.
VERBATIM = re.compile(r'`[^`]*`|"[^"]*"|[a-z]*-[a-z-]+|[a-z0-9/]*[._][a-z_.]+')
# The values of options, the names of scores and of the leaderboard's options, and our own name.
NAMES = re.compile(
    r"sprat|train|cpu|gpu|cuda|opencl|auto|silu|relu|adamw?|sgd|cosine|constant|accuracy|auc|rmse"
    r"|mae|utf|gram|hidden|act|lr|decay|drop|batch|epochs|knots|waves|smooth|select|sparse"
    r"|optimizer|schedule|numbers|categories|ngrams|float|ms|ns|classification|regression"
    r"|activation|dropout|selu|gelu|null|precision|recall"
)


def english_in(text, allowed=""):
    assert re.search("[\u4e00-\u9fff]", text), text
    words = re.findall(r"(?<![A-Za-z])[A-Z]?[a-z]{2,}(?![A-Za-z])", VERBATIM.sub(" ", text))
    return {word for word in words if not NAMES.fullmatch(word)} - set(allowed.split())


def said(result):
    return result.stdout + result.stderr


def cells(text):
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)


@pytest.fixture
def messy(sprat):
    """Its own words are Chinese, so that any English is sprat's."""
    lines = ["报表", "编号,金额,城市,日期,常量,结果"]
    for row in range(300):
        amount = "未知" if row == 7 else row * 37 % 101
        label = "" if row == 9 else "是否"[row * 37 % 101 > 50 + row % 20]
        city = "京沪穗"[row % 3]
        lines.append(f"单{row},{amount},{city},0{row % 9 + 1}/0{row % 7 + 1}/2020,1,{label}")
    (sprat.folder / "t.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    rows = "".join(f"{9000 + row},蓉,,{'是否'[row % 2]}\n" for row in range(40))
    (sprat.folder / "new.csv").write_text("金额,城市,日期,结果\n" + rows, encoding="utf-8")
    return "t.csv"


@pytest.fixture
def model(sprat, messy):
    sprat("train", messy, "--epochs=3")
    return "model.sprat"


def page_text(path):
    page = read_page(path)
    assert '<html lang="zh-Hans">' in path.read_text(encoding="utf-8")
    tags = "title h1 h2 h3 p strong dt dd th td figcaption li text".split()  # noqa: SIM905
    return "\n".join(text for tag in tags for text in page.texts(tag))


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "--cv=2", "--epochs=3", "--checkpoint=run.ckpt", "--resume=run.ckpt"],
        ["train", "--plain", "--epochs=1"],
        ["train", "--target=金额", "--group-column=城市", "--epochs=2"],
        ["tune", "--trials=3", "--epochs=2"],
    ],
)
def test_learning_and_its_page(sprat, messy, arguments):
    result = sprat(*arguments, messy, "--report=page.html", "--device=cpu", *ZH)
    assert "警告: t.csv 第 1 行" in result.stderr
    assert english_in(said(result)) == set()
    assert english_in(page_text(sprat.folder / "page.html")) == set()


@pytest.mark.parametrize("target", ["结果", "金额"])
def test_evaluate_and_its_page(sprat, messy, target):
    sprat("train", messy, "--epochs=3", "--target", target)
    result = sprat("evaluate", "model.sprat", messy, "--importance", "--report=page.html", *ZH)
    assert english_in(said(result)) == set()
    assert english_in(page_text(sprat.folder / "page.html")) == set()


def test_predictions_are_the_same_and_their_warnings_are_not(sprat, model):
    english, chinese = sprat("predict", model, "new.csv"), sprat("predict", model, "new.csv", *ZH)
    assert chinese.stdout == english.stdout
    assert chinese.stderr.count("警告: ") == english.stderr.count("warning: ") >= 3
    assert english_in(chinese.stderr) == set()


def test_inspect_and_export(sprat, messy, model):
    for arguments in (["inspect", messy], ["inspect", model], ["export", model, "--onnx=m.onnx"]):
        assert english_in(said(sprat(*arguments, *ZH))) == set()


def test_tables_line_up(sprat, messy):
    head, *rows = sprat("inspect", messy, *ZH).stdout.split("\n\n")[1].splitlines()
    assert len(rows) == 6
    starts = {cells(re.match(r"(\S+ +){3}", line)[0]) for line in [head, *rows]}
    assert len(starts) == 1


def test_devices_and_bench(sprat):
    names = " ".join(re.findall(r"[A-Za-z]+", " ".join(
        device[key]
        for device in sprat.json("devices")["devices"]
        for key in ("name", "driver", "capability")
    )))  # fmt: skip
    assert english_in(sprat("devices", *ZH).stdout, names) == set()
    result = sprat("bench", "train", "--quick", "--sizes=8", "--device=cpu", "--report=p.html", *ZH)
    assert english_in(said(result), names) == set()
    assert english_in(page_text(sprat.folder / "p.html"), names + " Adam") == set()


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["trian"], 2),
        (["train"], 2),
        (["train", "t.csv", "extra.txt"], 2),
        (["train", "t.csv", "--epoch=3"], 2),
        (["train", "t.csv", "--epochs=0"], 2),
        (["train", "t.csv", "--dropout=2"], 2),
        (["train", "t.csv", "--lr=x"], 2),
        (["train", "t.csv", "--header", "--no-header"], 2),
        (["train", "t.csv", "--json=1"], 2),
        (["train", "t.csv", "-o", "new.csv"], 2),
        (["train", "t.csv", "-o", "gone/m.sprat"], 1),
        (["train", "t.csv", "--target=无"], 1),
        (["train", "t.csv", "--target=常量"], 1),
        (["train", "t.csv", "--target=金额", "--plain", "--optimizer=sgd", "--lr=1e20"], 1),
        (["tune", "gone.csv"], 1),
        (["predict", "t.csv", "t.csv"], 1),
        (["evaluate", "m.sprat", "t.csv", "--repeats=2"], 2),
        (["inspect", "ragged.csv", "--threads=2"], 1),
        (["export", "m.sprat"], 2),
        (["bench", "matmul", "--members=2"], 2),
        (["doctor"], 2),
    ],
)
def test_failures(sprat, messy, arguments, status):
    (sprat.folder / "ragged.csv").write_text("甲,乙\n" + "1,2\n" * 5000 + "1,2,3\n", "utf-8")
    text = sprat(*arguments, *ZH, status=status).stderr
    assert "错误: " in text
    assert english_in(text, " ".join([*COMMANDS, "doctor", "completion"])) == set()


@pytest.mark.parametrize("command", [[], *([name] for name in [*COMMANDS, "doctor"])])
def test_help_has_each_flag_and_no_english_sentence(sprat, command):
    english, chinese = sprat(*command, "-h").stdout, sprat(*command, "-h", *ZH).stdout
    assert re.findall(r"^  \S+", chinese, re.M) == re.findall(r"^  \S+", english, re.M)
    assert "用法: sprat" in chinese
    assert re.findall(r"^[A-Z].*:$", chinese, re.M) == []
    pairs = re.findall(r"[A-Za-z]?[a-z]+,? [a-z]{2,}", VERBATIM.sub("", chinese))
    assert [pair for pair in pairs if not pair.startswith("sprat ")] == []


@pytest.mark.parametrize(
    ("locale", "flags", "label"),
    [
        ({"LANG": "zh_CN.UTF-8"}, [], "错误:"),
        ({"LANG": "zh_CN.UTF-8"}, ["--lang=en"], "error:"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, [], "error:"),
        ({"LANG": "C"}, ["--lang=zh"], "错误:"),
    ],
)
def test_the_flag_overrides_the_locale(sprat, locale, flags, label):
    environment = os.environ | {"LC_ALL": "", "LC_MESSAGES": ""} | locale
    assert sprat("inspect", "gone.csv", *flags, status=1, env=environment).stderr.startswith(label)


def test_what_is_stored_is_the_same_in_either_language(sprat, messy):
    table = (sprat.folder / messy).read_text(encoding="utf-8")
    for lang in ("en", "zh"):
        sprat("train", "-", "--epochs=3", "-o", f"{lang}.sprat", "--lang", lang, input=table)
        sprat("export", f"{lang}.sprat", "--onnx", f"{lang}.onnx", "--lang", lang)
    for kind in ("sprat", "onnx"):
        english, chinese = (sprat.folder / f"{lang}.{kind}" for lang in ("en", "zh"))
        assert english.read_bytes() == chinese.read_bytes()
    assert b"identifier: " in (sprat.folder / "zh.sprat").read_bytes()


def test_a_run_resumes_in_the_other_language(sprat, messy):
    run = ("train", messy, "--epochs=3", "--no-shuffle", "--checkpoint=run.ckpt")
    sprat(*run, "-o", "zh.sprat", *ZH)
    assert "resume  run.ckpt: " in sprat(*run, "--resume=run.ckpt", "-o", "en.sprat").stderr
    assert (sprat.folder / "en.sprat").read_bytes() == (sprat.folder / "zh.sprat").read_bytes()
    refusal = sprat("train", messy, "--epochs=4", "--resume=run.ckpt", *ZH, status=1).stderr
    assert "--no-shuffle 原为 已指定" in refusal
    assert english_in(refusal) == set()


def test_json_differs_only_in_its_messages(sprat, messy):
    english, chinese = sprat.json("inspect", messy), sprat.json("inspect", messy, *ZH)
    assert len(english["warnings"]) >= 3
    for first, second in zip(english["warnings"], chinese["warnings"], strict=True):
        assert first.pop("message") != second.pop("message")
    assert english == chinese


def entry(english, chinese):
    return f'msgid "{english}"\nmsgstr "{chinese}"\n'


@pytest.mark.parametrize(
    ("code", "entries", "fault"),
    [
        ("", "", None),
        ('tr("{} " "is {}", a, b);', entry("{} is {}", "{1:.0}{0}"), None),
        ('// Not translated: stored.\nkey = "two words";', "", None),
        ('fail(tr("new one"));', "", 'msgid "new one"\nmsgstr ""'),
        ('count_of(n, "cat");', "", 'msgid "{} cat"'),
        ('context.note("topic", text);', "", 'msgid "topic"'),
        ('fail(fmt::format("{} is gone.", name));', "", "is not marked"),
        ("", entry("old", "旧"), "is stale"),
        ("", entry("known", "又"), "translated twice"),
        ('tr("{} to {}", a, b);', entry("{} to {}", "{}"), "placeholders differ"),
        ('tr("{:.2f} s", a);', entry("{:.2f} s", "{} 秒"), "placeholders differ"),
        ('tr("{} to {}", a, b);', entry("{} to {}", "{1} 到 {}"), "number all"),
        ('tr("Add --cv.");', entry("Add --cv.", "请加上 --vc。"), "other flags"),
    ],
)
def test_the_message_check_finds_each_kind_of_fault(root, tmp_path, code, entries, fault):
    (tmp_path / "src/base/zh").mkdir(parents=True)
    (tmp_path / "src/base/a.cpp").write_text(f'tr("known");\n{code}\n')
    (tmp_path / "src/base/zh/base.po").write_text(entry("known", "已知") + entries, "utf-8")
    command = [sys.executable, root / "scripts" / "messages.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (fault or "messages are translated") in result.stdout
    assert result.returncode == (fault is not None)
