"""Where the host keeps what is too large for the heap."""

import pytest

from harness import parse


@pytest.mark.parametrize(("folder", "warns"), [(".", False), ("", False), ("absent", True)])
def test_model_from_a_pipe_is_kept_in_memory_if_tmpdir_is_bad(host, folder, warns):
    model = parse("g (float[2] x) => (float[2] y) { y = Relu(x) }").SerializeToString()
    outcome = host.call("--value-info", "keep", stdin=model, env={"TMPDIR": folder})
    assert (outcome.code, outcome.stdout) == (0, model)
    assert ("warning: absent: cannot make a temporary file: No such file" in outcome.stderr) == warns
