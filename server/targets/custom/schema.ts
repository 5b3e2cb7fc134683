// The format of a custom target's file. media/target.schema.json is generated from it.
import * as v from "valibot";
import { checkNames } from "../checks/checks";
import { type Clause, type Condition, effects, type Facts, type Grouping, type Ports } from "../definition";
import type { Bounds, Expectation } from "../expectation";
import { fixIds } from "../fixes";
import { profileFields } from "./profile-schema";
import {
  byKind,
  choice,
  elementType,
  type Field,
  field,
  integer,
  listOf,
  mapOf,
  named,
  nonEmptyListOf,
  number,
  objectOf,
  type Schema,
  text,
  truth,
} from "./values";

/** Keeps the format in step with the types in which the built-in tables are written. */
type Fields<Shape> = { readonly [Key in keyof Shape]-?: Field<NonNullable<Shape[Key]>> };

const isOrdered = ({ min = -Infinity, max = Infinity }: Bounds): boolean => min <= max;
const UNORDERED = "`min` is above `max`.";
const ONE_RELATION = "Give one of these: `not`; `same` as true; or any of `min`, `max` and `above`.";

function expectation<Item extends string | number>(
  name: string,
  item: Schema<Item>,
  kinds: readonly ("string" | "number")[],
): Schema<Expectation<Item>> {
  const relation = v.pipe(
    objectOf({
      not: field(nonEmptyListOf(item), "Values that are refused."),
      same: field(v.literal(true, ONE_RELATION), "The fact must be the same wherever the condition looks."),
      min: field(number, "The lowest value that is taken."),
      max: field(number, "The highest value that is taken."),
      above: field(number, "Only values above this one are taken."),
    }),
    v.check(
      ({ not, same, ...bounds }) => [not, same, Object.keys(bounds)[0]].filter(Boolean).length === 1,
      ONE_RELATION,
    ),
    v.check(({ not, same }) => kinds.includes("number") || !!(not ?? same), "A type has no bounds. List the types."),
    v.check((bounds) => isOrdered(bounds), UNORDERED),
  );
  const single = Object.fromEntries(kinds.map((kind) => [kind, item]));
  return byKind<Expectation<Item>>(name, { ...single, array: nonEmptyListOf(item), object: relation });
}

const types = expectation("types", elementType, ["string"]);
const numbers = expectation("numbers", number, ["number"]);
const values = expectation("values", byKind<number | string>("value", { number, string: text }), ["number", "string"]);

export const factFields = {
  type: field(types, "The element type of an input or output, or the one that an attribute names or holds."),
  present: field(truth, "Whether the input, output or attribute is given."),
  size: field(numbers, "The number of elements, or of an attribute's entries."),
  value: field(values, "Each element of a constant input, or each entry of an attribute, whose default counts."),
  rank: field(numbers, "The number of axes."),
  dims: field(numbers, "Each static dimension."),
  static: field(truth, "Whether the shape is the same on every run."),
  constant: field(truth, "Whether the input is an initializer once constants are folded."),
  boundary: field(truth, "Whether an input is one of the graph's inputs, or an output one of its outputs."),
  quantized: field(truth, "Whether the value has a scale, in a DQ-op-Q unit or from the operator's own inputs."),
  quantizedType: field(types, "The type in which a quantized value is stored."),
  perChannel: field(truth, "Whether a quantized value has more than one scale."),
  channelAxis: field(numbers, "The axis along which a quantized value has its scales."),
  scale: field(numbers, "Each scale of a quantized value."),
  zeroPoint: field(numbers, "Each zero point of a quantized value."),
  opset: field(numbers, "The model's opset for the node's domain."),
  inputCount: field(numbers, "The number of inputs that the node is given."),
  outputCount: field(numbers, "The number of outputs that the node has."),
  inUnit: field(truth, "Whether the node is judged as the operator of a DQ-op-Q unit."),
  inSubgraph: field(truth, "Whether the node lies in the body of an If, Loop or Scan."),
} satisfies Fields<Facts>;

const position = integer(0);
const ports = byKind<Ports>("ports", {
  number: position,
  array: nonEmptyListOf(position),
  string: choice("position", ["all"] as const),
});

const clauseFields = {
  input: field(ports, "The inputs that the facts are about: a position from 0, a list of them, or `all`."),
  output: field(ports, "The outputs that the facts are about."),
  attribute: field(text, "The attribute that the facts are about."),
  axis: field(integer(), "Narrows `dims` and `static` to one axis. A negative one counts from the end."),
  ...factFields,
} satisfies Fields<Clause>;

const remedyFields = {
  advice: field(text, "What the user could do."),
  fixes: field(listOf(named("fix", choice("rewrite", fixIds))), "The rules of `legalize` that may help, best first."),
};

const condition = objectOf({
  ...clauseFields,
  check: field(choice("check", checkNames), "A condition that is built in, by its name."),
  when: field(listOf(objectOf(clauseFields)), "The condition applies only where all of these hold."),
  effect: field(
    choice("effect", effects),
    "What a breach does. With `fails` or `differs`, the node is taken and goes wrong.",
  ),
  ...remedyFields,
} satisfies Fields<Condition>);

const conditions = listOf(named("condition", condition));

const opsets = v.pipe(
  objectOf({ min: field(integer(1), "The oldest opset."), max: field(integer(1), "The newest opset.") }),
  v.check((bounds) => isOrdered(bounds), UNORDERED),
);

const entry = objectOf({
  opsets: field(opsets, "The opsets at which the operator is taken."),
  types: field(nonEmptyListOf(elementType), "The element types of input 0."),
  conditions: field(conditions, "Further conditions, which are added to those of the base."),
  inherit: field(truth, "Set to false to drop what the base says about this operator."),
  custom: field(truth, "Set to true for an operator without a domain that ONNX does not define, such as a plugin."),
});

/** `false` takes an operator of the base away. */
export type OperatorEntry = v.InferOutput<typeof entry> | boolean;

const operators = byKind<ReadonlyMap<string, OperatorEntry>>("operators", {
  object: mapOf("entries", byKind<OperatorEntry>("entry", { object: entry, boolean: truth })),
  array: v.pipe(
    listOf(text),
    v.transform((names) => new Map(names.map((name) => [name, true]))),
  ),
});

const grouping = objectOf({
  mixesClasses: field(truth, "Whether float and int8 nodes may share a partition. True by default."),
  judgesUnits: field(truth, "Whether a DQ-op-Q unit is accepted or refused as one."),
  placesBodiesApart: field(truth, "Whether a control-flow node is taken whatever becomes of the nodes in its bodies."),
  cutsInOrder: field(truth, "Whether the model is cut at each refused node in the runtime's order, as for OpenVINO."),
  miscountsCaptures: field(truth, "Whether values that bodies capture can cost the model every partition, as for QNN."),
  minimumSize: field(integer(1), "A partition with fewer nodes goes back to the CPU."),
  dropsLone: field(listOf(text), "A partition that is a single node of one of these goes back to the CPU."),
  dropsTrivial: field(listOf(text), "A partition of nothing but these operators goes back to the CPU."),
  dropsConstantPartitions: field(truth, "Whether a partition whose inputs are all constant goes back to the CPU."),
} satisfies Fields<Grouping>);

const remedies = mapOf("remedies", objectOf(remedyFields));

/** Takes the JSON after `normalizeNames`, which has checked the keys of the maps and the names of operators. */
export const targetFile = objectOf({
  $schema: field(text, "Where an editor finds this schema."),
  extends: field(text, "The base: a built-in target's name, or the path of another file, relative to this one."),
  title: field(text, "What messages call the accelerator."),
  version: field(text, "The release whose behaviour is described."),
  ...profileFields,
  closedStage: field(truth, "Whether closed code has the last word, so that a node is only expected to be accepted."),
  lacksFallback: field(truth, "Whether nothing else can run a node that is refused, so that the model fails to load."),
  ignoresDomains: field(truth, "Whether operators are looked up by their type alone."),
  shadowsFunctions: field(truth, "Whether a call of a local function is read as the ONNX operator of the same name."),
  freezesInitializers: field(truth, "Whether an initializer that a caller can override still counts as constant."),
  grouping: field(grouping, "How accepted nodes form partitions."),
  opsets: field(opsets, "The opsets of standard operators that set no bound of their own."),
  conditions: field(conditions, "What every operator must meet. These are added to those of the base."),
  inherit: field(truth, "Set to false to drop the base's conditions for every operator."),
  operators: field(operators, "The operators that are taken: a list of names, or an entry, true or false for each."),
  unsupported: field(remedies, "Advice for operators that are not taken."),
  unsupportedTypes: field(remedies, "Advice for types that are not taken."),
});
