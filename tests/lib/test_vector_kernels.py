"""The vector kernels give this machine's bytes on AArch64, and on an x86-64 without AVX2 and F16C."""

import platform
import re
import shutil
import subprocess

import numpy as np
import pytest

from harness import HOST, ROOT, SANITIZED, SDK_INCLUDE, parse, weight

LIBRARY = ROOT / "plugins" / "lib"
OLD_X86 = ["qemu-x86_64", "-cpu", "Nehalem"]

pytestmark = pytest.mark.skipif(
    SANITIZED
    or platform.machine() != "x86_64"
    or not all(map(shutil.which, ["qemu-aarch64", "aarch64-linux-gnu-gcc"])),
    reason="it needs an x86-64 with qemu and a cross compiler, and no sanitizer",
)


def build(compiler, program):
    options = re.search(
        r"target_compile_options\(onnxhost_lib PRIVATE (.*)\)", (LIBRARY / "CMakeLists.txt").read_text()
    )
    flags = ["-std=c11", "-O3", "-static", "-Wall", "-Wextra", "-Werror", *options[1].split()]
    headers = ["-DOH_ABI_LEVEL=OH_NEWEST_ABI_LEVEL", f"-I{SDK_INCLUDE}", f"-I{LIBRARY.parent}"]
    sources = [ROOT / "tests/lib/vector_kernels.c", LIBRARY / "halves.c", LIBRARY / "numbers.c"]
    subprocess.run([compiler, *flags, *headers, *sources, "-lm", "-o", program], check=True)
    return program


def test_aarch64_and_no_avx2_print_the_same_hashes(tmp_path):
    native, other = build("gcc", tmp_path / "native"), build("aarch64-linux-gnu-gcc", tmp_path / "other")
    expected = subprocess.check_output([native], text=True).splitlines()
    assert len(set(expected)) > 100
    assert subprocess.check_output(["qemu-aarch64", other], text=True).splitlines() == expected
    assert subprocess.check_output([*OLD_X86, native], text=True).splitlines() == expected


@pytest.mark.parametrize("passes", ["convert_precision", "convert_precision,quantize_weights"])
def test_the_host_writes_the_same_model_with_no_avx2(passes):
    text = "g (float[N,300] x) => (float[N,201] y) { t = Transpose(v) w = Mul(t, gain) y = MatMul(x, w) }"
    model = parse(text, v=weight(201, 300), gain=np.float32(0.3)).SerializeToString()
    command = [HOST, "--passes", f"fold_constants,cleanup,{passes}", "-i", "-", "-o", "-"]
    native, emulated = (subprocess.check_output([*runner, *command], input=model) for runner in ([], OLD_X86))
    assert len(native) < 0.6 * len(model)
    assert emulated == native
