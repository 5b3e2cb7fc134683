import { attribute } from "../../ir/attribute";
import { elementInfo, knownElementTypes } from "../../ir/element-type";
import { keyOfNode, keyOfValue } from "../../ir/finding";
import { type Node, operatorName } from "../../ir/node";
import type { Value } from "../../ir/value";
import { listed, quoted } from "../../ir/wording";
import { type OperatorSchema, parameterAt, type ParameterSchema, schemaVersions } from "../../ops/schemas";
import { literalOf } from "../literals";
import type { InferredType, Shapes } from "../shapes";
import { retargeting, widening } from "./float-casts";
import type { Fix, Report } from "./report";

const tensorSpellings = new Map<string, string>(
  knownElementTypes.filter((type) => type !== "undefined").map((type) => [type, `tensor(${type})`]),
);

/** As the schemas spell it. Optionals and maps go unchecked, since inference is looser about them than runtimes are. */
function spelling(type: InferredType): string | undefined {
  if (type.kind === "tensor") return tensorSpellings.get(type.elementType);
  const element = type.kind === "seq" ? spelling(type.element) : undefined;
  return element && `seq(${element})`;
}

const plainly = (spelt: string): string => spelt.replace(/tensor\((\w+)\)/, "$1");

/** An input or output whose type is known. */
interface Slot {
  readonly kind: "input" | "output";
  readonly node: Node;
  readonly index: number;
  readonly value: Value;
  readonly type: string;
  readonly parameter: ParameterSchema;
}

const subjectOf = ({ kind, node, index }: Slot): Pick<Slot, "kind" | "node" | "index"> => ({ kind, node, index });

function casting({ node, index, value }: Slot, wanted: string): Fix | undefined {
  const type = knownElementTypes.find((candidate) => tensorSpellings.get(candidate) === wanted);
  if (!type) return undefined;
  return {
    title: `Cast ${quoted(value.name)} to ${type}`,
    apply(editor) {
      const result = editor.newValue(node.graph, `${value.name}_${type}`);
      const attributes = [attribute.int("to", elementInfo(type).code)];
      editor.addNode({ opType: "Cast", inputs: [value], outputs: [result], attributes }, { before: node });
      editor.setInput(node, index, result);
    },
  };
}

/** A `Cast` to float that meets float16, and that nothing else reads, is one that a converter has overlooked. */
function staleCast({ value, type }: Slot, other: Slot): Node | undefined {
  const cast = value.producer?.is("Cast") && value.producer.int("to") !== undefined ? value.producer : undefined;
  const isAlone = value.readers.length === 1 && value.declarations.length === 0;
  return isAlone && type === "tensor(float)" && other.type === "tensor(float16)" ? cast : undefined;
}

function reportMismatch(report: Report, first: Slot, second: Slot, tolerated: boolean): void {
  // Of a constant and a computed value, the constant is likelier to be the wrong one.
  const isLiteral = ({ value }: Slot): boolean => literalOf(report.model, value) !== undefined;
  const [stale] = [staleCast(first, second), staleCast(second, first)].filter((cast) => cast !== undefined);
  const isFirstOdd = stale ? stale === first.value.producer : isLiteral(first) && !isLiteral(second);
  const [odd, other] = isFirstOdd ? [first, second] : [second, first];
  const describe = ({ value, type }: Slot): string => `${quoted(value.name)} is ${plainly(type)}`;
  report.add("type-mismatch", {
    cause: `${keyOfValue(report.model, odd.value)} ${other.type}`,
    message: `${quoted(operatorName(odd.node))} needs one type here, but ${describe(first)} and ${describe(second)}.`,
    subjects: [subjectOf(odd)],
    tolerated,
    fix: stale ? retargeting(stale, "float16") : odd.type.startsWith("tensor") ? casting(odd, other.type) : undefined,
  });
}

function reportDisallowed(
  report: Report,
  shapes: Shapes,
  slot: Slot,
  schema: OperatorSchema,
  tolerated: boolean,
): void {
  const { kind, node, value, type, parameter } = slot;
  const later = schemaVersions(node.opType, node.domain).find(
    (version) =>
      version.sinceVersion > schema.sinceVersion &&
      version[`${kind}s`].some(({ name, allowedTypes }) => name === parameter.name && allowedTypes.has(type)),
  );
  const allowed = [...parameter.allowedTypes];
  const [only] = allowed;
  const choices = `${allowed.length > 1 ? "one of " : ""}${listed(allowed.map(plainly), 6)}`;
  report.add("type-not-allowed", {
    cause: `${operatorName(node)} ${parameter.type} ${type}`,
    message: `${quoted(value.name)} is ${plainly(type)}, but the ${kind} ${quoted(parameter.name)} of ${quoted(operatorName(node))} must be ${choices}.`,
    subjects: [subjectOf(slot)],
    advice: later && `The operator allows ${plainly(type)} from opset ${later.sinceVersion}.`,
    // ONNX Runtime holds only the inputs to the schema.
    tolerated: tolerated || kind === "output",
    fix:
      (type === "tensor(float16)" ? widening(node, schema, shapes) : undefined) ??
      (kind === "input" && only && allowed.length === 1 && type.startsWith("tensor") ? casting(slot, only) : undefined),
  });
}

function slotsOf(report: Report, shapes: Shapes, node: Node, kind: Slot["kind"], schema: OperatorSchema): Slot[] {
  const slots: Slot[] = [];
  const [values, parameters] = kind === "input" ? [node.inputs, schema.inputs] : [node.outputs, schema.outputs];
  values.forEach((value, index) => {
    const parameter = parameterAt(parameters, index);
    const type = value && !report.isTypeInDoubt(value) ? spelling(shapes.typeOf(value)) : undefined;
    if (value && parameter && type) slots.push({ kind, node, index, value, type, parameter });
  });
  return slots;
}

function checkSlots(
  report: Report,
  shapes: Shapes,
  slots: readonly Slot[],
  schema: OperatorSchema,
  tolerated: boolean,
): boolean {
  const isShared = ({ kind, parameter }: Slot): boolean => kind === "input" && parameter.option !== "heterogeneous";
  const firsts: Slot[] = [];
  for (const slot of slots) {
    if (!isShared(slot) || slot.parameter.allowedTypes.size === 1) continue;
    const first = firsts.find(({ parameter }) => parameter.type === slot.parameter.type);
    if (!first) firsts.push(slot);
    else if (first.type !== slot.type) {
      reportMismatch(report, first, slot, tolerated);
      return false;
    }
  }
  const disallowed = slots.find(({ parameter, type }) => !parameter.allowedTypes.has(type));
  if (disallowed) reportDisallowed(report, shapes, disallowed, schema, tolerated);
  return !disallowed;
}

function checkBranches(report: Report, shapes: Shapes, node: Node): void {
  const [first, second] = node.subgraphs;
  second?.outputs.forEach((declaration, index) => {
    const values = [first?.outputs[index]?.value, declaration.value];
    const [a, b] = values.map((value) => value && !report.isTypeInDoubt(value) && spelling(shapes.typeOf(value)));
    if (!a || !b || a === b) return;
    report.add("type-mismatch", {
      cause: `${keyOfNode(report.model, node)} ${index}`,
      message: `The branches of ${quoted(node.label)} must agree, but one returns ${plainly(a)} and the other ${plainly(b)}.`,
      subjects: [{ kind: "declaration", declaration }],
    });
  });
}

/** Checks the types that are known against the schema's constraints. A node gets one fault at most. */
export function checkTypes(
  report: Report,
  shapes: Shapes,
  node: Node,
  schema: OperatorSchema,
  tolerated: boolean,
): void {
  const isSound =
    checkSlots(report, shapes, slotsOf(report, shapes, node, "input", schema), schema, tolerated) &&
    checkSlots(report, shapes, slotsOf(report, shapes, node, "output", schema), schema, tolerated);
  if (!isSound) report.doubtTypes(node.outputs, (from, to) => shapes.elementTypeOf(from) === shapes.elementTypeOf(to));
  if (node.is("If")) checkBranches(report, shapes, node);
}
