"""Reads models, and prints the groups that ONNX Runtime's usability checker forms in each one's main graph.

There is a list of groups for NNAPI and one for Core ML. A node goes by its position in the graph.
"""

import json
import sys
from pathlib import Path

import onnx
from onnxruntime.tools.mobile_helpers import usability_checker

TABLES = ["nnapi_supported_ops.md", "coreml_supported_mlprogram_ops.md"]


def groups_of(graph: onnx.GraphProto, table: str) -> list[list[int]]:
    positions = {tuple(node.output): index for index, node in enumerate(graph.node)}
    supported = usability_checker._SupportedOpsChecker(Path(usability_checker.__file__).parent / table)
    groups = usability_checker.check_partitioning(graph, supported, False).supported_groups
    return [[positions[tuple(node.output)] for node in group] for group in groups if tuple(group[0].output) in positions]


graphs = (onnx.load(path, load_external_data=False).graph for path in json.load(sys.stdin))
print(json.dumps([[groups_of(graph, table) for table in TABLES] for graph in graphs]))
