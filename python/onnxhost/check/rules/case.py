"""A case is one model of a rule's left side."""

from dataclasses import dataclass
from random import Random

import onnx

from onnxhost.check.rules.genes import Genes
from onnxhost.check.rules.values import Tensor, draw_array
from onnxhost.check.runtime import Array

IR_VERSION = 10


def model_of(graph: onnx.GraphProto, opsets: dict[str, int]) -> onnx.ModelProto:
    imports = [onnx.OperatorSetIdProto(domain=domain, version=version) for domain, version in opsets.items()]
    return onnx.ModelProto(ir_version=IR_VERSION, opset_import=imports, graph=graph)


@dataclass
class Case:
    model: onnx.ModelProto
    genes: Genes
    inputs: list[Tensor]
    landmarks: list[float]
    arithmetic: set[int]  # the element types that it computes in
    size: int  # the elements of all its tensors
    is_empty: bool  # one of them is

    @property
    def opset(self) -> int:
        return int(self.model.opset_import[0].version)

    def feeds(self, style: str) -> dict[str, Array]:
        dice = Random(sum(self.genes.values()) + len(style))
        return {
            name: draw_array(element, shape, style, self.landmarks, dice) if value is None else value
            for name, element, shape, value in self.inputs
        }
