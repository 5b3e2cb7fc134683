"""Writes seeded, slightly damaged copies of the models whose paths it reads as a JSON list, and random chains.

Usage: validity_mutants.py FOLDER COUNT
"""

import json
import random
import sys
from pathlib import Path

import onnx
import onnx.parser
from onnx import AttributeProto, helper

rng = random.Random(11)


def graphs_under(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.type == AttributeProto.GRAPH:
                yield from graphs_under(attribute.g)


class Site:
    """A random place in a model. A mutation that does not apply there raises IndexError or AttributeError."""

    def __init__(self, model):
        self.model = model
        graphs = [graph for root in [model.graph, *model.functions] for graph in graphs_under(root)]
        self.graph = rng.choice(graphs)
        self.node = rng.choice(self.graph.node)
        self.name = rng.choice([name for graph in graphs for node in graph.node for name in [*node.input, *node.output]])

    def declared(self):
        return rng.choice([*self.graph.input, *self.graph.output, *self.graph.value_info]).type.tensor_type


def rewire_input(site):
    site.node.input[rng.choice(range(len(site.node.input)))] = rng.choice([site.name, site.name, "", "nothing"])


def rename_output(site):
    site.node.output[rng.choice(range(len(site.node.output)))] = rng.choice([site.name, ""])


def add_slot(site):
    rng.choice([site.node.input, site.node.output]).append(rng.choice([site.name, "", "extra"]))


def drop_slot(site):
    rng.choice([site.node.input, site.node.output, site.node.attribute, site.graph.output, site.graph.node]).pop()


def change_operator(site):
    site.node.op_type = rng.choice(["Add", "Relu", "Concat", "MatMul", "Where", "Identity", "Sum", "Transpose", "Novel"])


def change_domain(site):
    site.node.domain = rng.choice(["ai.onnx", "com.microsoft", "house"])


def change_attribute(site):
    name = rng.choice([attribute.name for attribute in site.node.attribute] * 3 + ["axis", "novel"])
    kept = [attribute for attribute in site.node.attribute if attribute.name != name or rng.random() < 0.1]
    del site.node.attribute[:]
    site.node.attribute.extend([*kept, helper.make_attribute(name, rng.choice([1, 7, -9, 0.5, [1, 0], "text"]))])


def change_type(site):
    site.declared().elem_type = rng.choice([1, 6, 7, 9, 10, 11])


def change_dimension(site):
    rng.choice(site.declared().shape.dim).dim_value = rng.choice([0, 1, 2, 7, -1])


def change_rank(site):
    site.declared().shape.dim.pop()


def add_value_info(site):
    site.graph.value_info.append(helper.make_tensor_value_info(site.name, rng.choice([1, 1, 7]), rng.choice([None, [7]])))


def add_initializer(site):
    site.graph.initializer.append(helper.make_tensor(site.name, 1, [7], [0] * 7))


def repeat_node(site):
    site.graph.node.append(site.node)


def change_opset(site):
    rng.choice(rng.choice([site.model, *site.model.functions]).opset_import).version = rng.randint(6, 23)


def drop_import(site):
    imports = rng.choice([site.model, *site.model.functions]).opset_import
    del imports[rng.choice(range(len(imports)))]
    # A file with no import at all is not taken for a model.
    imports.append(helper.make_opsetid("unused", 1))


mutations = [
    *(rewire_input, rename_output, add_slot, drop_slot, change_operator, change_domain, change_attribute, change_type),
    *(change_dimension, change_rank, add_value_info, add_initializer, repeat_node, change_opset, drop_import),
]


def random_chain():
    """A few operators on random shapes, so that most chains have a conflict somewhere."""

    def shape():
        return [rng.choice([1, 2, 2, 3, 4, 0, "n", "m", None]) for _ in range(rng.randint(0, 4))]

    def ints(least, most):
        return [rng.randint(least, most) for _ in range(rng.randint(1, 3))]

    inputs = [helper.make_tensor_value_info(name, 1, shape()) for name in "ab"]
    names, nodes, stored = ["a", "b"], [], []
    for name in "xyz"[: rng.randint(1, 3)]:
        first, second, axis = names[-1], rng.choice(names), {"axis": rng.randint(-3, 3)}
        op, operands, attributes = rng.choice(
            [
                *((op, [first, second], {}) for op in ["Add", "Mul", "Max", "Sum", "MatMul", "Gemm"]),
                *((op, [first], axis) for op in ["Softmax", "Flatten"]),
                ("Concat", [first, second], axis),
                ("Gather", [first, f"{name}_ints"], axis),
                ("Reshape", [first, f"{name}_ints"], {}),
                ("Slice", [first, f"{name}_ints", f"{name}_ints"], {}),
                ("Transpose", [first], {"perm": ints(-1, 2)}),
                ("ReduceMean", [first], {"axes": ints(-2, 2), "keepdims": rng.randint(0, 1)}),
            ]
        )
        values = ints(-1, 3)
        stored.append(helper.make_tensor(f"{name}_ints", 7, [len(values)], values))
        nodes.append(helper.make_node(op, operands, [name], **attributes))
        names.append(name)
    graph = helper.make_graph(nodes, "chain", inputs, [helper.make_empty_tensor_value_info(names[-1])], stored)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", rng.choice([10, 11, 13, 17]))])


for number in range(int(sys.argv[2]) // 2):
    onnx.save(random_chain(), Path(sys.argv[1]) / f"chain-{number}.onnx")

paths = [Path(path) for path in json.load(sys.stdin)]
for number in range(int(sys.argv[2])):
    path = rng.choice(paths)
    is_text = path.suffix == ".onnxtxt"
    model = onnx.parser.parse_model(path.read_text()) if is_text else onnx.load(path)
    mutate = rng.choice(mutations)
    try:
        mutate(Site(model))
    except (IndexError, AttributeError):
        continue
    onnx.save(model, Path(sys.argv[1]) / f"{path.stem if is_text else path.parent.name}-{mutate.__name__}-{number}.onnx")
