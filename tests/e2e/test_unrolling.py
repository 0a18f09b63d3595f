"""lower_control_flow on a model too long for a text test."""

from harness import assert_same_outputs, op_counts, parse


def test_unrolling_stops_at_a_hundred_times_max_nodes(host):
    body = "b (int64 i, bool go, float[2] s) => (bool more, float[2] t) { more = Identity (go)  t = Neg (s) }"
    loops = "\n".join(f'v{index + 1} = Loop (turns, "", v{index}) <body = {body}>' for index in range(120))
    model = parse(f"g (float[2] v0) => (float[2] v120) <int64 turns = {{3}}> {{ {loops} }}")
    outcome = host.run(model, ["lower_control_flow"], "--set", "lower_control_flow.max_nodes=9")
    assert op_counts(outcome.succeeded())["Loop"] == 20
    assert "100 times 'max_nodes'" in outcome.stderr
    assert_same_outputs(model, outcome.model)
