import { atNode, type Finding, keyOfNode, type Subject } from "../../ir/finding";
import type { Graph } from "../../ir/graph";
import { isGraphEngineDump } from "../../ir/graphengine-dump";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { dependencyOrder, isSorted } from "../../ir/order";
import { dependenciesOf } from "../../ir/walk";
import { counted, listed, quoted } from "../../ir/wording";
import { reportDefinitions } from "./definitions";
import { Report } from "./report";
import { reportUndefinedNames } from "./undefined-names";

const structuralCodes = new Set(["undefined-name", "defined-twice", "cycle", "graphengine-dump"]);
/** The front end, the runner and the watch over a target each ask. */
const soundRevisions = new WeakMap<Model, number>();

/**
 * Undefined names, names defined twice, and cycles. With any of these the graph's edges cannot be trusted, even where
 * the finding is only a warning because ONNX Runtime makes some sense of the model.
 */
export function checkStructure(model: Model): Finding[] {
  if (soundRevisions.get(model) === model.revision) return [];
  const report = new Report(model);
  reportStructure(report, false);
  const faults = report.findings.filter(({ code }) => structuralCodes.has(code));
  if (faults.length === 0) soundRevisions.set(model, model.revision);
  return faults;
}

/** All that needs no schema and no shape. */
export function reportStructure(report: Report, checksNodeNames = true): void {
  if (isGraphEngineDump(report.model)) return reportDump(report);
  reportUndefinedNames(report);
  reportDefinitions(report);
  for (const graph of report.graphs) {
    reportOrder(report, graph);
    if (checksNodeNames) reportNodeNames(report, graph);
    reportOuterReturns(report, graph);
  }
}

/** GraphEngine allows cycles and names that recur. An edge from nowhere is a fault there too. */
function reportDump(report: Report): void {
  report.add("graphengine-dump", {
    cause: "",
    message: "This is a dump of GraphEngine, for reading only. ONNX's rules and the passes do not apply to it.",
    subjects: [{ kind: "model" }],
  });
  reportUndefinedNames(report);
}

/** Where `reader` reads a result of `producer`. A capture has no token among the node's inputs. */
function readOf(reader: Node, producer: Node | undefined): Subject {
  const index = reader.inputs.findIndex((input) => input !== undefined && input.producer === producer);
  return index < 0 ? atNode(reader) : { kind: "input", node: reader, index };
}

function firstEarlyRead(graph: Graph): [reader: Node, producer: Node] | undefined {
  const seen = new Set<Node>();
  for (let node = graph.first; node; node = node.next) {
    for (const { producer } of dependenciesOf(node)) {
      if (producer?.graph === graph && !seen.has(producer)) return [node, producer];
    }
    seen.add(node);
  }
  return undefined;
}

function reportOrder(report: Report, graph: Graph): void {
  const earlyRead = isSorted(graph) ? undefined : firstEarlyRead(graph);
  if (!earlyRead) return;
  const { nodes, cycles } = dependencyOrder(graph);
  for (const cycle of cycles) reportCycle(report, cycle);
  if (cycles.length > 0) return;

  const [reader, producer] = earlyRead;
  report.add("unsorted-nodes", {
    cause: "",
    message: `${quoted(reader.label)} stands before ${quoted(producer.label)}, whose result it reads. ONNX requires sorted nodes, and not every tool sorts them.`,
    subjects: [readOf(reader, producer)],
    fix: {
      title: "Sort the nodes",
      apply(editor) {
        let next = graph.first;
        for (const node of nodes) {
          if (node === next) next = node.next;
          else if (next) editor.moveNode(node, { before: next });
        }
      },
    },
  });
}

function reportCycle(report: Report, cycle: readonly Node[]): void {
  const [first, ...others] = cycle;
  if (!first) return;
  const path = listed(others.map(({ label }) => quoted(label)));
  report.add("cycle", {
    cause: keyOfNode(report.model, first),
    message: path
      ? `${quoted(first.label)} depends on its own result through ${path}, a cycle of ${counted(cycle.length, "node")}.`
      : `${quoted(first.label)} reads its own result.`,
    subjects: cycle.map((node, index) => readOf(node, cycle[(index + 1) % cycle.length])),
    // ONNX Runtime never looks at the inputs of a Constant.
    tolerated: cycle.some((node) => node.is("Constant")),
    advice: "A graph cannot feed back. Carry the value through a Loop or Scan instead.",
  });
}

function reportNodeNames(report: Report, graph: Graph): void {
  const byName = new Map<string, Node>();
  for (const node of graph.nodes) {
    // ONNX Runtime turns a Constant into an initializer, and forgets its name.
    if (node.name === "" || node.is("Constant")) continue;
    const first = byName.get(node.name);
    if (!first) {
      byName.set(node.name, node);
      continue;
    }
    report.add("duplicate-node-name", {
      cause: "",
      message: `Two nodes are named ${quoted(node.name)}.`,
      subjects: [atNode(node)],
      related: [{ subject: atNode(first), note: "The first node of this name." }],
      // Inlining a function renames its nodes.
      tolerated: graph.root !== report.model.graph,
      fix: {
        title: "Give each node a name of its own",
        apply: (editor) => editor.setNodeName(node, editor.freshNodeName(node.name)),
      },
    });
  }
}

function reportOuterReturns(report: Report, graph: Graph): void {
  for (const declaration of graph.outputs) {
    const { value } = declaration;
    if (value.graph === graph || !value.isDefined) continue;
    report.add("outer-value-returned", {
      cause: "",
      message: `The subgraph returns ${quoted(value.name)}, which belongs to an enclosing graph. ONNX Runtime needs a node in between.`,
      subjects: [{ kind: "declaration", declaration }],
      fix: {
        title: "Return it through an Identity",
        apply(editor) {
          const copy = editor.newValue(graph, value.name);
          editor.addNode({ opType: "Identity", inputs: [value], outputs: [copy] }, { endOf: graph });
          editor.setDeclaredValue(declaration, copy);
        },
      },
    });
  }
}
