"""The fixtures of the end-to-end tests. Set ONNXHOST to test another binary than build/bin/onnxhost."""

import subprocess

import onnx
import pytest

pytest.register_assert_rewrite("harness")

from harness import HOST, ROOT, Host, compile_plugin, parse  # noqa: E402 (its assertions are rewritten only if late)


@pytest.fixture
def host(tmp_path):
    """The binary, working in the test's own folder."""
    if not HOST.exists():
        pytest.exit(f"{HOST} does not exist: build it, or set ONNXHOST", returncode=2)
    return Host(tmp_path)


@pytest.fixture(scope="session")
def build_plugin(tmp_path_factory):
    """build_plugin(source, name, *compiler_flags) gives the path of NAME.so, which is compiled once for all tests."""
    built = {}

    def build(source, name="plugin", *flags):
        key = (source, name, flags)
        if key not in built:
            built[key] = compile_plugin(source, tmp_path_factory.mktemp("plugin") / f"{name}.so", *flags)
        return built[key]

    return build


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """The build tree, installed and then moved."""
    build = HOST.parent.parent
    if not (build / "cmake_install.cmake").exists():
        pytest.skip("the binary is not in a build tree")
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", build, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def check(tmp_path, monkeypatch, capfd):
    """check(model, *flags) gives the exit code and all that was printed."""
    from onnxhost.check.command import main  # which only these tests should wait for

    monkeypatch.setenv("ONNXHOST", str(HOST))
    monkeypatch.chdir(tmp_path)

    def run(model, *flags):
        onnx.save(parse(model) if isinstance(model, str) else model, "model.onnx")
        code = main([*map(str, flags), "model.onnx"])
        return code, "".join(capfd.readouterr())

    return run


@pytest.fixture
def swap(build_plugin):
    """swap(old, new, passes) gives the flags that replace one operator by another."""
    plugin = build_plugin(ROOT / "tests/e2e/plugins/swap_operator.c", "swap_operator")

    def flags(old, new, passes="swap_operator"):
        settings = ["--set", f"swap_operator.from={old}", "--set", f"swap_operator.to={new}"]
        return ["--load", plugin, "--passes", passes, *settings]

    return flags
