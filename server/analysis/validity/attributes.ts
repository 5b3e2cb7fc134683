import { attribute, type Attribute, type AttributeKind, textOf } from "../../ir/attribute";
import { atNode, type Subject } from "../../ir/finding";
import type { LocalFunction } from "../../ir/model";
import { type Node, operatorName } from "../../ir/node";
import { listed, quoted } from "../../ir/wording";
import { type OperatorSchema, schemaVersions } from "../../ops/schemas";
import type { Fix, Report } from "./report";
import { didYouMean, nearest } from "./spelling";

/** The schemas give these only in prose. A key is an attribute of any operator, or `Operator.attribute`. */
const choices = new Map([
  ["auto_pad", ["NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"]],
  ["BitShift.direction", ["LEFT", "RIGHT"]],
  ["DepthToSpace.mode", ["DCR", "CRD"]],
  ["Gelu.approximate", ["none", "tanh"]],
  ["GRU.direction", ["forward", "reverse", "bidirectional"]],
  ["LSTM.direction", ["forward", "reverse", "bidirectional"]],
  ["RNN.direction", ["forward", "reverse", "bidirectional"]],
  ["Pad.mode", ["constant", "reflect", "edge", "wrap"]],
  ["Resize.mode", ["nearest", "linear", "cubic"]],
  ["Resize.nearest_mode", ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]],
  ["ScatterElements.reduction", ["none", "add", "mul", "max", "min"]],
  ["ScatterND.reduction", ["none", "add", "mul", "max", "min"]],
]);

const atAttribute = (node: Node, name: string): Subject => ({ kind: "attribute", node, name });

export function attributeNamesOf(fn: LocalFunction): string[] {
  return [...fn.attributeNames, ...fn.attributeDefaults.map(({ name }) => name)];
}

function replacement(title: string, node: Node, old: Attribute, changed: Attribute | undefined): Fix {
  return {
    title,
    apply: (editor) =>
      editor.setAttributes(
        node,
        node.attributes.flatMap((each) => (each === old ? (changed ?? []) : each)),
      ),
  };
}

/** The checks that need no schema: repeated names, and references. Says whether no name is repeated. */
export function checkAttributeList(report: Report, node: Node): boolean {
  const seen = node.attributes.length > 1 ? new Set<string>() : undefined;
  for (const given of node.attributes) {
    if (given.kind === "reference") checkReference(report, node, given.name, given.value);
    if (seen?.has(given.name)) {
      report.add("duplicate-attribute", {
        cause: `${operatorName(node)} ${given.name}`,
        message: `${quoted(node.label)} has the attribute ${quoted(given.name)} twice.`,
        subjects: [atAttribute(node, given.name)],
        tolerated:
          node.is("Constant") || node.graph.root !== report.model.graph || !!report.model.functionCalledBy(node),
        fix: replacement(`Keep only the first ${quoted(given.name)}`, node, given, undefined),
      });
    }
    seen?.add(given.name);
  }
  return !seen || seen.size === node.attributes.length;
}

function checkReference(report: Report, node: Node, name: string, target: string): void {
  const fn = report.model.functionOf(node.graph);
  const known = fn ? attributeNamesOf(fn) : [];
  if (known.includes(target)) return;
  const meant = nearest(target, known, String);
  const given = node.attribute(name);
  report.add("undefined-attribute-reference", {
    cause: `${fn ? operatorName(fn) : ""} ${target}`,
    message: fn
      ? `${quoted(operatorName(fn))} has no attribute ${quoted(target)} to refer to.${didYouMean(meant)}`
      : `${quoted(name)} refers to ${quoted(target)}, but only a function has attributes to refer to.`,
    subjects: [atAttribute(node, name)],
    fix:
      meant !== undefined && given?.kind === "reference"
        ? replacement(`Change to ${quoted(meant)}`, node, given, { ...given, value: meant })
        : undefined,
  });
}

/** Says where else the operator has an attribute of this name, as when `axes` became an input. */
function historyOf(node: Node, name: string, schema: OperatorSchema): string | undefined {
  const having = schemaVersions(node.opType, node.domain).filter(({ attributes }) => attributes.has(name));
  const later = having.find(({ sinceVersion }) => sinceVersion > schema.sinceVersion);
  if (later) return ` It has one from opset ${later.sinceVersion}.`;
  if (schema.inputs.some((input) => input.name === name)) return " At this opset it is an input.";
  return having.length > 0 ? " Only earlier opsets have it." : undefined;
}

/** Reports an attribute that is not among `known`, and returns the name that was probably meant. */
export function reportUnknownAttribute(
  report: Report,
  node: Node,
  given: Attribute,
  known: Iterable<string>,
  { tolerated, history }: { tolerated: boolean; history?: string | undefined },
): string | undefined {
  const unused = [...known].filter((name) => !node.attribute(name));
  const meant = history === undefined ? nearest(given.name, unused, String) : undefined;
  const fix =
    meant === undefined
      ? replacement(`Remove ${quoted(given.name)}`, node, given, undefined)
      : replacement(`Change to ${quoted(meant)}`, node, given, { ...given, name: meant });
  report.add("unknown-attribute", {
    cause: `${operatorName(node)} ${given.name}`,
    message: `${quoted(operatorName(node))} has no attribute ${quoted(given.name)}.${history ?? didYouMean(meant)}`,
    subjects: [atAttribute(node, given.name)],
    tolerated,
    // An attribute that means something at another opset cannot just go.
    fix: history === undefined ? fix : undefined,
  });
  return meant;
}

/** The same numbers as another kind of attribute, if that loses nothing. */
function converted(given: Attribute, kind: AttributeKind): Attribute | undefined {
  const isNumeric = given.kind === "int" || given.kind === "float" || given.kind === "ints" || given.kind === "floats";
  if (!isNumeric) return undefined;
  const values = typeof given.value === "object" ? [...given.value] : [given.value];
  const only = values.length === 1 ? values[0] : undefined;
  if (kind === "floats") return attribute.floats(given.name, values.map(Number));
  if (kind === "float") return only === undefined ? undefined : attribute.float(given.name, Number(only));
  if (!values.every((value) => Number.isInteger(Number(value)))) return undefined;
  if (kind === "ints") return attribute.ints(given.name, values);
  return kind === "int" && only !== undefined ? attribute.int(given.name, only) : undefined;
}

function checkKind(report: Report, node: Node, given: Attribute, wanted: AttributeKind, tolerated: boolean): boolean {
  const kind = given.kind === "reference" ? given.expected : given.kind;
  if (kind === wanted || kind === undefined || kind === "opaque") return true;
  const changed = converted(given, wanted);
  report.add("attribute-kind", {
    cause: `${operatorName(node)} ${given.name} ${kind}`,
    message: `The attribute ${quoted(given.name)} of ${quoted(operatorName(node))} must be of kind ${wanted}, not ${kind}.`,
    subjects: [atAttribute(node, given.name)],
    tolerated: tolerated || given.kind === "reference",
    fix: changed && replacement(`Write ${quoted(given.name)} as ${wanted}`, node, given, changed),
  });
  return false;
}

function checkChoice(report: Report, node: Node, given: Attribute): boolean {
  if (given.kind !== "string") return true;
  const allowed = choices.get(`${node.opType}.${given.name}`) ?? choices.get(given.name);
  const text = textOf(given.value);
  if (!allowed || text === "" || allowed.includes(text)) return true;
  const meant = nearest(text, allowed, String);
  report.add("attribute-value", {
    cause: `${operatorName(node)} ${given.name} ${text}`,
    message: `The attribute ${quoted(given.name)} is ${quoted(text)}, but the choices are ${listed(allowed.map(quoted), allowed.length)}.`,
    subjects: [atAttribute(node, given.name)],
    fix:
      meant === undefined
        ? undefined
        : replacement(`Change to ${quoted(meant)}`, node, given, attribute.string(given.name, meant)),
  });
  return false;
}

/** Says whether the node's attributes are what its schema wants. */
export function checkAttributes(report: Report, node: Node, schema: OperatorSchema, tolerated: boolean): boolean {
  let isSound = true;
  const misspelt: (string | undefined)[] = [];
  for (const given of node.attributes) {
    const expected = schema.attributes.get(given.name);
    if (expected) {
      if (!checkKind(report, node, given, expected.kind, tolerated) || !checkChoice(report, node, given))
        isSound = false;
    } else if (!given.name.startsWith("__")) {
      // ONNX reserves the prefix for tools' own notes, and lets LayerNormalization carry any attribute.
      const options = {
        tolerated: tolerated || node.is("LayerNormalization") || given.kind === "reference",
        history: historyOf(node, given.name, schema),
      };
      misspelt.push(reportUnknownAttribute(report, node, given, schema.attributes.keys(), options));
      isSound = false;
    }
  }
  for (const { name, kind, required } of schema.attributes.values()) {
    if (!required || node.attribute(name) || misspelt.includes(name)) continue;
    report.add("missing-attribute", {
      cause: `${operatorName(node)} ${name}`,
      message: `${quoted(operatorName(node))} requires the ${kind} attribute ${quoted(name)}, which ${quoted(node.label)} lacks.`,
      subjects: [atNode(node)],
      tolerated,
    });
    isSound = false;
  }
  if (node.is("Constant") && node.attributes.length === 0 && isSound) {
    const message = `The Constant ${quoted(node.label)} has no value.`;
    report.add("missing-attribute", { cause: "Constant", message, subjects: [atNode(node)] });
  }
  return isSound;
}
