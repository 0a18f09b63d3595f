"""Runs one Python tool on a model, the way its documentation shows: peers.py TOOL INPUT OUTPUT inline|external.

Each tool is imported only when it is chosen, so that it pays for its own start-up and no other's.
"""

import importlib
import sys
from pathlib import Path


def with_onnx(tool: str, source: Path, result: Path, *, external: bool) -> None:
    onnx = importlib.import_module("onnx")
    if tool == "onnxoptimizer":
        # It compares the contents of weights, so it must have them.
        model = importlib.import_module(tool).optimize(onnx.load(source))
    else:
        model = onnx.shape_inference.infer_shapes(onnx.load(source, load_external_data=False))
        onnx.load_external_data_for_model(model, str(source.parent))
    onnx.save(model, result, save_as_external_data=external, location=f"{result.name}.data")


def with_onnxruntime(job: str, source: Path, result: Path, *, external: bool) -> None:
    """Converts to float16, quantizes as quantize_weights does by default, or both."""
    onnx = importlib.import_module("onnx")
    model = onnx.load(source)
    if job != "int4":
        converter = importlib.import_module("onnxruntime.transformers.float16")
        model = converter.convert_float_to_float16(model, keep_io_types=True)
    if job != "float16":
        module = importlib.import_module("onnxruntime.quantization.matmul_nbits_quantizer")
        quantizer = module.MatMulNBitsQuantizer(model, block_size=32, is_symmetric=True)
        quantizer.process()
        model = quantizer.model.model
    onnx.save(model, result, save_as_external_data=external, location=f"{result.name}.data")


def main(tool: str, source: Path, result: Path, *, external: bool) -> None:
    if tool == "onnx-ir":
        ir = importlib.import_module("onnx_ir")
        ir.save(ir.load(source), result, external_data=f"{result.name}.data" if external else None)
    elif tool == "onnxslim":
        importlib.import_module(tool).slim(str(source), str(result), save_as_external_data=external)
    elif tool.startswith("onnxruntime-"):
        with_onnxruntime(tool.removeprefix("onnxruntime-"), source, result, external=external)
    else:
        with_onnx(tool, source, result, external=external)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), external=sys.argv[4] == "external")
