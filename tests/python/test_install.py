"""What pip installs."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z))\.so")
SCRIPT = """
import sys, sprat
model = sprat.load("model.sprat")
assert len(model.predict(sys.argv[1])) == 70
table = sprat.read_csv(sys.argv[1])
assert sprat.Classifier().fit(table.drop(6), table[6]).predict(table.drop(6)).shape == (70,)
print(sprat.__file__)
"""


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def check_installation(programs, numbers, folder):
    program = programs / "sprat"
    output(program, "train", numbers, cwd=folder)
    package = Path(output(programs / "python", "-I", "-c", SCRIPT, numbers, cwd=folder)).parent
    assert package.is_relative_to(programs.parent)
    assert all((package / name).exists() for name in ("py.typed", "_core.pyi", "_keywords.pyi"))
    if sys.platform != "linux":
        return
    assert program.read_bytes().startswith(b"\x7fELF")
    for binary in (program, *package.glob("*.so")):
        for name, path in re.findall(r"(\S+) => (\S+)", output("ldd", binary)):
            is_own = Path(path).resolve().is_relative_to(programs.parent.resolve())
            assert is_own or SYSTEM_LIBRARY.match(Path(name).name), f"{binary} needs {path}"


@pytest.fixture
def installed():
    try:
        return importlib.metadata.distribution("sprat")
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("needs the wheel installed")


def test_the_wheel_carries_the_command_and_its_libraries(installed, numbers, tmp_path):
    programs = Path(sysconfig.get_path("scripts"))
    check_installation(programs, numbers, tmp_path)
    assert output(programs / "sprat", "--version") == f"sprat {installed.version}\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it is about Linux's loader")
def test_an_interpreter_s_own_libraries_come_before_the_system_s(installed, tmp_path):
    """As in a conda environment, whose Python names a folder with its own C++ runtime."""
    python = Path(shutil.copy(Path(sys.executable).resolve(), tmp_path))
    own = tmp_path / "lib"
    own.mkdir()
    runtime = ("libstdc++.so.6", "libgcc_s.so.1")
    for name in runtime:
        shutil.copy(output("g++", f"-print-file-name={name}").strip(), own / name)
    patchelf = shutil.which("patchelf", path=Path(__file__).parents[2] / ".venv" / "bin")
    output(patchelf, "--force-rpath", "--set-rpath", f"{own}:{sys.base_prefix}/lib", python)
    code = "import sprat, sprat._gather; print(open('/proc/self/maps').read())"
    variables = {"PYTHONHOME": sys.base_prefix, "PYTHONPATH": os.pathsep.join(sys.path)}
    mapped = output(python, "-c", code, env=variables)
    assert set(re.findall(r"(/\S+)/lib(?:stdc\+\+|gcc_s)\.so", mapped)) == {str(own)}

    # That runtime may also be older than the compiler's, so the modules ask nothing of it.
    for module in Path(installed.locate_file("sprat")).glob("*.so"):
        assert "libstdc++" not in output(patchelf, "--print-needed", module)
        assert re.findall(r"\w+$", output("nm", "-D", "--defined-only", module), re.M) == [
            "PyInit_" + module.name.split(".")[0]
        ]


@pytest.mark.slow
@pytest.mark.skipif(shutil.which("micromamba") is None, reason="needs micromamba")
def test_either_order_of_import_works_in_a_conda_environment(root, tmp_path):
    packages = ["python=3.11", "pip", "scipy", "scikit-learn"]
    output("micromamba", "create", "-qy", "-p", tmp_path / "env", "-c", "conda-forge", *packages)
    python = tmp_path / "env" / "bin" / "python"
    output(python, "-m", "pip", "install", root)
    others = "scipy.optimize, scipy.stats, sklearn.ensemble"
    for modules in (f"sprat, {others}", f"{others}, sprat"):
        fit = "sprat.Regressor().fit([[x] for x in range(9)], range(9))"
        output(python, "-c", f"import {modules}; {fit}", cwd=tmp_path)


def test_only_numpy_is_required(installed):
    required = [each for each in installed.requires if "extra ==" not in each]
    assert [re.match(r"\w+", each)[0] for each in required] == ["numpy"]
    assert set(installed.metadata.get_all("Provides-Extra")) == {"cuda", "formats", "ray", "torch"}


def test_the_stub_declares_what_the_module_has():
    from sprat import _core

    stub = Path(sys.modules["sprat"].__file__).resolve().with_name("_core.pyi").read_text()
    declared = set(re.findall(r"^(?:    )?(?:def |class )([a-zA-Z]\w*)", stub, re.M))
    declared |= set(re.findall(r"^    (\w+)(?:: \w+| = \.\.\.)$", stub, re.M))
    classes = [value for value in vars(_core).values() if isinstance(value, type)]
    names = {name for owner in (_core, *classes) for name in vars(owner)}
    assert declared == {name for name in names if not name.startswith("_")}


def test_the_built_stub_types_every_keyword():
    from sprat import _options

    stub = {}
    exec(Path(_options.__file__).with_name("_keywords.pyi").read_text(), stub)
    for group in ("ReadOptions", "EvaluateOptions", "TuneOptions", "ClassifierOptions"):
        keywords = getattr(_options, group).__annotations__
        assert stub[group].__annotations__.keys() == keywords.keys() - {"target"}
    assert stub["TrainOptions"].__annotations__["lr"] == float | None


@pytest.mark.slow
@pytest.mark.parametrize("way", ["checkout", "wheel", "git"])
def test_pip_installs_it_in_a_clean_environment(way, root, numbers, tmp_path):
    output(sys.executable, "-m", "venv", tmp_path / "env")
    pip = tmp_path / "env" / "bin" / "pip"
    source = root
    if way == "wheel":
        output(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, root)
        (source,) = tmp_path.glob("*.whl")
    elif way == "git":
        source = f"git+{root.as_uri()}@{output('git', 'rev-parse', 'HEAD', cwd=root).strip()}"
    output(pip, "install", source, cwd=tmp_path)
    assert re.findall(r"^\w+", output(pip, "freeze"), re.M) == ["numpy", "sprat"]
    check_installation(pip.parent, numbers, tmp_path)
