"""The command line of onnxhost-check. The host's flags are only sorted here; the host judges their values."""

import argparse
import math
from pathlib import Path

from onnxhost.check.backend import Backend

HOST_FLAGS = {
    "--pipeline": "FILE|NAME",
    "--passes": "A,B",
    "--set": "PASS.PARAM[+]=VALUE",
    "--load": "FILE.so",
    "--plugin-dir": "DIR",
    "--value-info": "MODE",
    "--external-data": "MODE",
    "--skip": "PASS",
    "--timeout": "SECONDS",
}
# These change only how a run is shown or how far it goes, so the search for a faulty pass leaves them out.
FIRST_RUN_FLAGS = {"--stop-after": "PASS|N[@ROUND]", "--print-after": "PASS|all"}
FIRST_RUN_SWITCHES = [["--remarks"], ["--no-fork"], ["-q", "--quiet"], ["-v", "--verbose"]]


class Options(argparse.Namespace):
    model: Path
    rules: list[str]
    against: Path | None
    output: str | None
    report: Path | None
    inputs: list[Path]
    dim: list[tuple[str, int]]
    seed: int
    provider: str
    provider_option: list[tuple[str, str]]
    custom_ops: list[Path]
    backend: Backend  # made of those three by the caller
    tolerance: float | None
    host_flags: list[str]
    first_run_flags: list[str]


def size(text: str) -> int:
    if int(text) < 0:
        raise ValueError
    return int(text)


def named_size(text: str) -> tuple[str, int]:
    name, number = text.rsplit("=", 1)
    return name, size(number)


def setting(text: str) -> tuple[str, str]:
    key, value = text.split("=", 1)
    return key, value


def tolerance(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError
    return float(text)


class _PassOn(argparse.Action):
    """Collects a flag joined to its value, which may begin with a dash."""

    def __call__(
        self, _: argparse.ArgumentParser, options: argparse.Namespace, value: object, flag: str | None = None
    ) -> None:
        setattr(options, self.dest, [*getattr(options, self.dest), f"{flag}={value}"])


def _add_host_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("as for onnxhost")
    for destination, flags in (("host_flags", HOST_FLAGS), ("first_run_flags", FIRST_RUN_FLAGS)):
        for flag, value in flags.items():
            group.add_argument(flag, metavar=value, dest=destination, action=_PassOn, default=[])
    group.add_argument("--trust-value-info", dest="host_flags", action="append_const", const="--trust-value-info")
    for names in FIRST_RUN_SWITCHES:
        group.add_argument(*names, dest="first_run_flags", action="append_const", const=names[0])
    group.add_argument("--report", metavar="FILE", type=Path)


def parse(arguments: list[str]) -> Options:
    parser = argparse.ArgumentParser(
        prog="onnxhost-check",
        usage="%(prog)s --pipeline FILE|NAME [FLAG]... MODEL\n       %(prog)s MODEL --against OTHER [FLAG]...\n"
        "       %(prog)s --rules FILE|NAME... [--seed N]",
        description="Runs a model in onnxruntime before and after a pipeline, and compares the outputs. "
        "With --rules it tests rewrite rules in that way, on models that it draws.",
        epilog="Exit codes: 0 the outputs are the same; 1, 2 and 3 as for onnxhost; 4 they differ; 5 not checked.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("positional", nargs="?", metavar="MODEL", type=Path, help="the model")
    source.add_argument("-i", "--input", "--model_path", dest="model", metavar="MODEL", type=Path, help="the same")
    source.add_argument("--rules", metavar="FILE|NAME", nargs="+", action="extend", help="rule files to test")
    add("--against", metavar="FILE", type=Path, help="a model to compare with MODEL, in place of a pipeline's result")
    add("-o", "--output", "--output_path", metavar="FILE", help="write the result, if it passes the check")
    add("--inputs", metavar="FILE.npz", type=Path, action="append", default=[], help="inputs in place of random ones")
    add("--dim", metavar="NAME=SIZE", type=named_size, action="append", default=[], help="a size for random inputs")
    add("--seed", metavar="N", type=size, default=0, help="the seed of the random inputs and cases (default: 0)")
    add("--provider", metavar="NAME", default="cpu", help="onnxruntime's execution provider (default: cpu)")
    add("--provider-option", metavar="KEY=VALUE", type=setting, action="append", default=[], help="a setting of it")
    add("--custom-ops", metavar="LIB.so", type=Path, action="append", default=[], help="operators for onnxruntime")
    add("--tolerance", metavar="X", type=tolerance, help="the relative error allowed (default: by element type)")
    _add_host_flags(parser)
    options = parser.parse_args(arguments, Options())
    if options.output == "":
        parser.error("-o needs the name of a file")
    about_a_model = [
        options.against,
        options.output,
        options.report,
        options.inputs,
        options.dim,
        options.custom_ops,
        options.provider_option,
    ]
    if options.rules and any([*about_a_model, options.host_flags, options.first_run_flags]):
        parser.error("--rules goes only with --seed, --provider and --tolerance")
    loud_flags = [flag for flag in options.first_run_flags if flag != "-q"]
    if options.against and any([options.output, options.report, options.host_flags, loud_flags]):
        parser.error("--against compares two files as they are: it takes no -o, and none of onnxhost's flags")
    options.model = options.model or options.positional
    return options
