// Changes a model as a tree of protobuf's JSON, so that it stays readable and the damage reaches what lies behind the readers.
import { schemasAt } from "../../server/ops/schemas";
import type { seeded } from "../support/seeded";

type Random = ReturnType<typeof seeded>;
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- The mutations break whatever shape a type would promise.
type Tree = Record<string, any>;

/** Where a value stands. `field` is its key, or that of the list that it is in. */
interface Slot {
  holder: Tree;
  key: string;
  field: string;
}

const smallNumbers = [0, 1, -1, 2, 3, -2, 4, 5, 7, 64, 65];
const largeNumbers = [
  1e6,
  2 ** 31 - 1,
  2 ** 31,
  -(2 ** 31),
  2 ** 32,
  2 ** 40,
  2n ** 53n + 1n,
  2n ** 63n - 1n,
  -(2n ** 63n),
];
const floats = [0, -0, 1, -1, 0.5, 1e-30, 1e12, 3e38, "NaN", "Infinity", "-Infinity"];
const names = [
  "",
  "x",
  "y",
  "__proto__",
  "constructor",
  "a b",
  "N",
  "ai.onnx",
  "ge:Data",
  "graphwright",
  "inf",
  '"',
  "\r",
];
const attributeTypes = [
  "UNDEFINED",
  "FLOAT",
  "INT",
  "STRING",
  "TENSOR",
  "GRAPH",
  "FLOATS",
  "INTS",
  "STRINGS",
  "GRAPHS",
];
const INT64_FIELDS = /^(i|ints|dims|dimValue|int64Data|irVersion|version)$/;
const NAME_FIELDS = /^(name|input|output|domain|dimParam|refAttrName|overload|key|value)$/;
const [FLOAT, INT64] = [1, 7];

function slotsOf(holder: Tree, listField = "", found: Slot[] = []) {
  for (const [key, value] of Object.entries(holder)) {
    const field = Array.isArray(holder) ? listField : key;
    found.push({ holder, key, field });
    if (typeof value === "object") slotsOf(value, field, found);
  }
  return found;
}

const valueAt = ({ holder, key }: Slot) => holder[key];
const integer = (random: Random) => String(random.pick(random.below(3) > 0 ? smallNumbers : largeNumbers));

/** Sets a random one of the plain values in fields that match. */
function setOne(slots: Slot[], fields: RegExp, random: Random, value: (old: unknown) => unknown) {
  const slot = random.pick(slots.filter((each) => fields.test(each.field) && typeof valueAt(each) !== "object"));
  if (slot) slot.holder[slot.key] = value(valueAt(slot));
}

const objectsIn = (slots: Slot[], field: string): Tree[] =>
  slots.filter((slot) => slot.field === field && Array.isArray(slot.holder)).map(valueAt);

/** An input becomes a constant, which is what wakes the evaluator and the rules that read values. */
function freezeInput(graph: Tree | undefined, random: Random) {
  const [input] = graph?.input?.splice(random.below(graph.input.length), 1) ?? [];
  const { elemType, shape } = input?.type?.tensorType ?? {};
  const dims: string[] = shape?.dim?.map((dim: Tree) => dim.dimValue ?? "2") ?? [];
  const length = dims.reduce((product, dim) => product * Number(dim), 1);
  if (!graph || !input || !(length >= 0 && length <= 1024)) return;
  const values = (make: () => unknown) => Array.from({ length }, make);
  const data =
    elemType === FLOAT
      ? { floatData: values(() => random.pick(floats)) }
      : elemType === INT64
        ? { int64Data: values(() => integer(random)) }
        : { int32Data: values(() => random.below(3)) };
  (graph.initializer ??= []).push({ name: input.name ?? "", dataType: elemType ?? FLOAT, dims, ...data });
}

/** Raw bytes hide the sizes and axes that are most worth changing. */
function changeRawInteger(slots: Slot[], random: Random) {
  const slot = random.pick(slots.filter(({ field, holder }) => field === "rawData" && holder.dataType === INT64));
  const bytes = Buffer.from(slot ? valueAt(slot) : "", "base64");
  if (bytes.length < 8) return;
  bytes.writeBigInt64LE(BigInt(integer(random)), 8 * random.below(bytes.length >> 3));
  slot.holder.rawData = bytes.toString("base64");
}

/** Sizes, axes and indices that are fractions or NaN. */
function makeIntegersFloats(slots: Slot[], random: Random) {
  const tensors = slots.filter(({ field, holder }) => field === "rawData" && holder.dataType === INT64);
  const tensor = random.pick(tensors)?.holder;
  if (!tensor) return;
  const length = Buffer.from(tensor.rawData, "base64").length >> 3;
  const floatData = Array.from({ length }, () => random.pick([0, 0, 1, 0.5, random.pick(floats)]));
  Object.assign(tensor, { dataType: FLOAT, rawData: "", floatData });
}

function addAttribute(slots: Slot[], random: Random) {
  const node = random.pick(objectsIn(slots, "node"));
  const schema = schemasAt("", 21).find(({ opType }) => opType === node?.opType);
  const [name, { kind } = { kind: "" }] = random.pick([...(schema?.attributes ?? [])]) ?? [];
  const ints = Array.from({ length: random.below(5) }, () => integer(random));
  if (!name || (kind !== "int" && kind !== "ints")) return;
  const attribute = kind === "int" ? { name, type: "INT", i: integer(random) } : { name, type: "INTS", ints };
  node.attribute = [...(node.attribute ?? []).filter((other: Tree) => other.name !== name), attribute];
}

const mutations: ((slots: Slot[], random: Random, model: Tree) => void)[] = [
  (slots, random) => setOne(slots, INT64_FIELDS, random, () => integer(random)),
  (slots, random) => setOne(slots, /^(i|ints|dimValue)$/, random, () => integer(random)),
  (slots, random) => setOne(slots, /^version$/, random, () => String(1 + random.below(26))),
  (slots, random) => setOne(slots, /^(f|floats|floatData)$/, random, () => random.pick(floats)),
  (slots, random) => setOne(slots, /^(dataType|elemType|keyType)$/, random, () => random.below(32) - 1),
  (slots, random) => setOne(slots, /^type$/, random, () => random.pick(attributeTypes)),
  (slots, random) => setOne(slots, /^opType$/, random, () => random.pick(schemasAt("", 21)).opType),
  (slots, random) => setOne(slots, NAME_FIELDS, random, () => random.pick(names)),
  (slots, random) =>
    setOne(slots, /^input$/, random, (old) => random.pick(objectsIn(slots, "initializer"))?.name ?? old),
  (slots, random) =>
    setOne(slots, /^input$/, random, (old) => random.pick(objectsIn(slots, "node"))?.output?.[0] ?? old),
  function remove(slots, random) {
    const { holder, key } = random.pick(slots);
    if (Array.isArray(holder)) holder.splice(Number(key), 1);
    else delete holder[key];
  },
  function repeat(slots, random) {
    const slot = random.pick(slots.filter(({ holder }) => Array.isArray(holder)));
    slot?.holder.push(structuredClone(valueAt(slot)));
  },
  function graft(slots, random) {
    const slot = random.pick(slots.filter(({ field }) => /^(g|t|attribute|shape|tensorType|node)$/.test(field)));
    const isAlike = (other: Slot) =>
      other.field === slot.field &&
      typeof valueAt(other) === typeof valueAt(slot) &&
      Array.isArray(valueAt(other)) === Array.isArray(valueAt(slot)) &&
      typeof valueAt(other)[0] === typeof valueAt(slot)[0];
    if (slot) slot.holder[slot.key] = structuredClone(valueAt(random.pick(slots.filter(isAlike))));
  },
  (_, random, model) => freezeInput(model.graph, random),
  function freezeAll(_, random, model) {
    while (model.graph?.input?.length > 0) freezeInput(model.graph, random);
  },
  changeRawInteger,
  makeIntegersFloats,
  addAttribute,
];

export function mutateFields(original: Tree, random: Random) {
  const model = structuredClone(original);
  for (let count = 1 + random.below(4); count > 0; count--) random.pick(mutations)(slotsOf(model), random, model);
  return model;
}
