"""The SDK's transposition as C++, on AArch64, and on an x86-64 without AVX2. Each needs its tools installed."""

import platform
import shutil
import subprocess

import pytest

from harness import ROOT, SDK_INCLUDE

PROGRAM = """
#define OH_ABI_LEVEL 2
#include "transpose_cases.h"
int main(void) { return count_wrong_cases(oh_transpose) || count_wrong_cases(transpose_by_pulling); }
"""


@pytest.mark.parametrize(
    ("compiler", "runner"),
    [
        (["c++", "-std=c++20", "-xc++"], []),
        (["aarch64-linux-gnu-gcc", "-std=c11", "-static"], ["qemu-aarch64"]),
        (["cc", "-std=c11"], ["qemu-x86_64", "-cpu", "Nehalem"]),
    ],
    ids=["c++", "aarch64", "no_avx2"],
)
def test_it_builds_cleanly_and_is_right(tmp_path, compiler, runner):
    if not all(map(shutil.which, [compiler[0], *runner[:1]])) or (runner and platform.machine() != "x86_64"):
        pytest.skip("its compiler or emulator is not installed")
    source, program = tmp_path / "main.c", tmp_path / "main"
    source.write_text(PROGRAM)
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", f"-I{SDK_INCLUDE}", f"-I{ROOT / 'tests' / 'sdk'}"]
    subprocess.run([*compiler, *flags, source, "-o", program], check=True)
    assert subprocess.run([*runner, program], check=False).returncode == 0
