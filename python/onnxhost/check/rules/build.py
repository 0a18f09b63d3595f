"""Builds a rule's left side as a model, from its inputs up, and draws each parameter where it is first read."""

import math
from random import Random
from typing import Any

import numpy as np
import onnx

from onnxhost.check.rules.case import Case
from onnxhost.check.rules.description import TENSOR_KINDS, Rule, Term, alternatives
from onnxhost.check.rules.draft import Draft, check_size, make_attribute
from onnxhost.check.rules.genes import CAUTIOUS, Dice, Genes, draw_gene
from onnxhost.check.rules.hints import Facts, Hints
from onnxhost.check.rules.inference import InvalidError
from onnxhost.check.rules.operands import PROPOSALS, Place, draw_sizes, propose_datum, propose_shape
from onnxhost.check.rules.slots import Slot, placed, schema_of
from onnxhost.check.rules.values import (
    ELEMENTS,
    FLOATING,
    INTEGERS,
    STYLES,
    Shape,
    Tensor,
    converted,
    draw_array,
    draw_element,
)

TRIES_AT_A_NODE = 6
GROUPS = {"Add", "Mul", "Max", "Min", "And", "Or", "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor"}
KIND_ELEMENTS = {"floating": FLOATING, "integer": INTEGERS, "int": INTEGERS, "ints": INTEGERS}
KIND_ELEMENTS |= {"float": FLOATING, "floats": FLOATING}
NEGATIVE_AXES_SINCE = 11


class Builder:
    """Makes one case. What `genes` lack is drawn from `chance`."""

    def __init__(self, rule: Rule, hints: Hints, draft: Draft, genes: Genes, chance: Random) -> None:
        self._rule, self._hints, self._draft, self._chance = rule, hints, draft, chance
        self._inherited, self._genes = dict(genes), Genes()
        self._facts = Facts(draft.opsets[""], self._dice)
        self._sizes = draw_sizes(self._dice("sizes"))
        self._landmarks = [float(number) for number in rule.numbers]

    def _dice(self, decision: str) -> Dice:
        if decision not in self._genes:
            self._genes[decision] = self._inherited.pop(decision, 0) or draw_gene(self._chance, CAUTIOUS)
        return Dice(self._genes[decision])

    def _follow(self, name: str, aspect: str, drawn: Any, dice: Dice) -> Any:  # noqa: ANN401
        return self._hints.follow(name, aspect, drawn, self._facts, dice)

    def _chosen(self, term: Term) -> Term:
        return self._dice(f"choice {term['span']}").choice(alternatives(term)) if "choice" in term else term

    def _element(self, name: str, slot: Slot, place: Place, variables: dict[str, int]) -> int:
        """That of the inputs that it must agree with, and else most often the one that the whole case prefers."""
        if slot.variable in variables:
            return variables[slot.variable]
        of_kind = KIND_ELEMENTS.get(self._rule.parameters.get(name, ""), ELEMENTS)
        allowed = [element for element in slot.elements if element in of_kind]
        if not allowed:
            raise InvalidError(f"{place.operator} takes no such element type as its input '{slot.name}'")
        if len(allowed) <= 2 and onnx.TensorProto.INT64 in allowed:
            return onnx.TensorProto.INT64
        earlier = [tensor.element for tensor in self._facts.tensors.values() if tensor.element in allowed]
        dice = self._dice(f"type {name or slot.name}")
        element = earlier[0] if earlier and dice.random() < 0.85 else draw_element(allowed, dice)
        hinted = self._follow(name, "type", element, dice)
        return int(hinted) if hinted in allowed else element

    def _follow_shape(self, name: str, shape: list[int], dice: Dice) -> list[int]:
        rank = self._follow(name, "rank", len(shape), dice)
        if rank != len(shape) and rank in range(9):
            shape = (dice.choices(self._sizes, k=int(rank)) + shape)[len(shape) :]
        self._facts.tensors[name] = Tensor(name, 0, tuple(shape))  # a hint may speak of its own subject
        hinted: list[int] = self._follow(name, "shape", shape, dice)
        del self._facts.tensors[name]
        return hinted

    def _shape(self, name: str, slot: Slot, place: Place) -> Shape:
        dice = self._dice(f"shape {name}")
        shape = propose_shape(place, slot.name, slot.input, dice)
        shape = self._follow_shape(name, shape, dice)
        if not all(isinstance(size, int) for size in shape):
            raise InvalidError(f"{name} would have the shape {shape}")
        check_size(tuple(shape))
        return tuple(shape)

    def _elements_of_constant(self, name: str, element: int, shape: Shape, place: Place) -> Any:  # noqa: ANN401
        dice, count = self._dice(f"value {name}"), math.prod(shape)
        style = dice.choice(["plain", "positive", "same", "same", dice.choice(STYLES)])
        if style == "same":
            kind = "float" if element in FLOATING else "int"
            drawn = [propose_datum(place, "", kind, self._rule.numbers, dice)] * count
        else:
            drawn = draw_array(element, (count,), style, self._landmarks, dice).tolist()
        items = self._follow(name, "value", drawn, dice)
        if items and dice.random() < 0.15:
            items = list(items)
            items[dice.randrange(len(items))] = dice.choice([0, 1, 2, -1])
        return np.reshape(items, shape) if len(items) == count else items

    def _parameter(self, name: str, slot: Slot, place: Place, element: int, statement: str) -> Tensor:
        is_constant = self._rule.parameters[name] == "const"
        if slot.name in PROPOSALS:
            dice = self._dice(f"value {name}")
            drawn = self._datum(name, slot, place, statement, PROPOSALS[slot.name](place, dice), dice)
            value = converted(self._as_written(drawn, slot, place), element)
            place.data[slot.name] = drawn
            if self._rule.parameters[name] == "computed" or (not is_constant and dice.random() < 0.1):
                return self._draft.add_input(name, element, value.shape, value)
        else:
            shape = self._shape(name, slot, place)
            if not is_constant:
                return self._draft.add_input(name, element, shape)
            value = converted(self._elements_of_constant(name, element, shape, place), element)
            self._facts.data[name] = value.ravel().astype(float if element in FLOATING else np.int64)
        return self._draft.add_constant(name, element, value)

    def _datum(self, name: str, slot: Slot, place: Place, statement: str, drawn: Any, dice: Dice) -> Any:  # noqa: ANN401
        """Binds a name to a proposal, or to what the hints make of that."""
        if isinstance(drawn, list) and (length := self._follow(name, "len", len(drawn), dice)) in range(9):
            drawn = [*drawn, *range(len(drawn), int(length))][: int(length)]
        if slot.name == "shape" and statement and isinstance(drawn, list):
            drawn = self._follow_shape(statement, drawn, dice)
        if slot.name == "to":
            drawn = self._follow(statement, "type", drawn, dice)
        self._facts.data[name] = drawn
        self._facts.data[name] = drawn = self._follow(name, "value", drawn, dice)
        return drawn

    def _as_written(self, value: Any, slot: Slot, place: Place) -> Any:  # noqa: ANN401
        """Axes may count from either end, in the opsets that allow it."""
        if slot.name not in ("axis", "axes") or isinstance(value, str):
            return value
        rank = place.rank + np.size(value) * (place.operator in ("Unsqueeze", "OneHot"))
        dice = self._dice(f"sign {place.operator}")
        may_be_negative = self._facts.opset >= NEGATIVE_AXES_SINCE
        axes = [
            axis % rank - rank * (may_be_negative and dice.random() < 0.4) if -rank <= axis < rank else axis
            for axis in (value if isinstance(value, list) else [value])
        ]
        return axes if isinstance(value, list) else axes[0]

    def _data_of(self, term: Term, slot: Slot, place: Place, statement: str) -> Any:  # noqa: ANN401
        """What a literal or a parameter that is no tensor stands for. None leaves it to its default."""
        name = term.get("name")
        if name is None or name in self._facts.data:
            return self._facts.value(term)
        dice, kind = self._dice(f"value {name}"), self._rule.parameters[name]
        if slot.is_optional and dice.random() < 0.07:
            return None
        own: list[Any] = self._rule.texts if kind == "string" else self._rule.numbers
        return self._datum(name, slot, place, statement, propose_datum(place, slot.name, kind, own, dice), dice)

    def _literal(self, term: Term, value: Any, slot: Slot, element: int) -> Tensor:  # noqa: ANN401
        array = converted([value] if slot.name == "K" and not isinstance(value, list) else value, element)
        if element not in FLOATING and "name" not in term and array.ravel().tolist() != np.ravel(value).tolist():
            raise InvalidError(f"{value} is no {array.dtype}")
        return self._draft.add_constant("", element, array)

    def _is_tensor(self, term: Term) -> bool:
        return "operator" in term or ("name" in term and self._rule.parameters.get(term["name"], "any") in TENSOR_KINDS)

    def _is_open(self, term: Term) -> bool:
        """Whether it depends on its place, being a literal or a parameter that is not drawn yet."""
        name = term.get("name")
        return "operator" not in term and name not in self._rule.left and name not in self._facts.tensors

    def _fill(self, term: Term, slot: Slot, place: Place, variables: dict[str, int], statement: str) -> Tensor | None:
        """The tensor for an input. For an attribute it sets `place.data`."""
        name = term.get("name", "")
        if "operator" in term:
            return self._call(term, statement)
        if name in self._facts.tensors:
            return self._facts.tensors[name]
        if name in self._rule.left:
            tensor = self._fill(self._chosen(self._rule.left[name]), slot, place, variables, name)
        elif self._is_tensor(term):
            tensor = self._parameter(name, slot, place, self._element(name, slot, place, variables), statement)
        else:
            value = self._data_of(term, slot, place, statement)
            if value is None or value == "":
                return None
            place.data[slot.name] = value
            if slot.input < 0:
                return None
            element = self._element(name, slot, place, variables)
            return self._literal(term, self._as_written(value, slot, place), slot, element)
        if tensor:
            self._facts.tensors[name] = tensor
        return tensor

    def _place(self, call: Term) -> Place:
        schema = schema_of(call["operator"], call["domain"], self._draft.opsets[call["domain"]])
        return Place(call["operator"], schema, self._sizes, list(self._facts.tensors.values()))

    def _group(self, call: Term, inputs: list[Tensor | None], statement: str) -> Tensor:
        """A sum or a product, in some order and grouping."""
        if not all(inputs):
            raise InvalidError(f"{call['operator']} cannot have an input left out")
        dice = self._dice(f"choice of order {call['span']}")
        while True:
            dice.shuffle(inputs)
            node = onnx.NodeProto(op_type=call["operator"])
            result = self._draft.add_node(statement * (len(inputs) <= 2), node, inputs[:2])
            if len(inputs) <= 2:
                return result
            inputs = [result, *inputs[2:]]

    def _node(self, call: Term, operands: list[tuple[Slot, Term]], built: dict[Slot, Tensor], statement: str) -> Tensor:
        place, node = self._place(call), onnx.NodeProto(op_type=call["operator"], domain=call["domain"])
        place.inputs = {slot.input: tensor for slot, tensor in built.items()}
        variables = {slot.variable: tensor.element for slot, tensor in built.items() if place.schema}
        if call["operator"] in GROUPS:
            operands = sorted(operands, key=lambda operand: not self._is_tensor(operand[1]))
        for slot, term in operands:
            if slot.input < 0 and self._is_tensor(term):
                raise InvalidError(f"opset {self._facts.opset} has '{slot.name}' of {place.operator} as an attribute")
            if tensor := built.get(slot) or self._fill(term, slot, place, variables, statement):
                place.inputs[slot.input] = tensor
                variables |= {slot.variable: tensor.element} if place.schema else {}
            elif slot.name in place.data:
                value = self._as_written(place.data[slot.name], slot, place)
                node.attribute.append(make_attribute(slot.name, value, slot.kind))
        inputs = [place.inputs.get(index) for index in range(max(place.inputs, default=-1) + 1)]
        if call["operator"] in GROUPS and not call["domain"]:
            return self._group(call, inputs, statement)
        return self._draft.add_node(statement, node, inputs)

    def _call(self, call: Term, statement: str) -> Tensor:
        place, facts = self._place(call), self._facts
        operands = [(slot, self._chosen(term)) for slot, term in placed(call, place.schema)]
        built = {}
        for slot, term in operands:
            if slot.input >= 0 and not self._is_open(term) and (tensor := self._fill(term, slot, place, {}, "")):
                built[slot] = tensor
        mark, tensors, data, genes = self._draft.mark(), dict(facts.tensors), dict(facts.data), dict(self._genes)
        for _ in range(TRIES_AT_A_NODE - 1):
            try:
                return self._node(call, operands, built, statement)
            except InvalidError:
                if all(decision in genes or decision.startswith("choice") for decision in self._genes):
                    raise
                self._draft.undo(mark)
                facts.tensors, facts.data, self._genes = dict(tensors), dict(data), dict(genes)
        return self._node(call, operands, built, statement)

    def _stated_shapes(self) -> dict[str, list[int | str | None] | None]:
        """Most often the model tells its sizes. A symbolic one is named after its value, so equal ones are known."""
        dice = self._dice("stated shapes")
        way = dice.choice(["fixed"] * 6 + ["named", "named", "unknown", "no rank"])
        hidden = {size for size in range(8) if way != "fixed" and dice.random() < 0.6}
        return {
            tensor.name: None
            if way == "no rank" and dice.random() < 0.5
            else [size if size not in hidden else f"n{size}" if way == "named" else None for size in tensor.shape]
            for tensor in self._draft.inputs
        }

    def case(self) -> Case:
        """Raises InvalidError."""
        name, draft = list(self._rule.left)[-1], self._draft
        result = self._call(self._chosen(self._rule.left[name]), name)
        if draft.nodes[-1][0].op_type == "Identity":  # which has to stay where it makes a graph's output
            result = draft.add_node("", onnx.NodeProto(op_type="Identity"), [result])
        model = draft.model(result, self._stated_shapes())
        size = sum(math.prod(tensor.shape) + len(tensor.shape) for tensor in draft.tensors())
        arithmetic = draft.arithmetic() | {result.element}
        is_empty = any(0 in tensor.shape for tensor in draft.tensors())
        return Case(model, self._genes, draft.inputs, self._landmarks, arithmetic, size, is_empty)
