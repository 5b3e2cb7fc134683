// The computations that usually follow a model. Each takes the place of the output that it reads.
import { attribute } from "../../ir/attribute";
import type { Editor } from "../../ir/editor";
import type { ElementType } from "../../ir/element-type";
import { required, UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { Tensor } from "../../ir/tensor";
import { type DeclaredDim, type TensorType, tensorType } from "../../ir/type";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import { cast, reduce, transpose, withAxes } from "../builders";
import { int64s, type NewOutput, op, opWithOutputs, type Term } from "../term";
import { Inserter } from "./insert";
import { convertiblePort, portsOf, standardOpset } from "./port-edits";
import { portTypeOf } from "./port-type";
import { type ChangeOf, type Head, USUAL_K } from "./record";

/** Indices from the end, and GatherND's `batch_dims`, came with this opset. */
const LAST_TOKEN_SINCE = 12;
/** As in PyTorch's `normalize`, it keeps a row of zeros from becoming NaN. */
const LEAST_NORM = 1e-12;

interface Source {
  readonly value: Value;
  readonly type: ElementType;
  readonly shape: readonly DeclaredDim[];
  readonly opset: number;
  /** The input that marks the real tokens with 1, and the padding with 0. */
  readonly mask: Value | undefined;
  readonly k: number;
}

interface Built {
  /** Its node gives all the outputs. */
  readonly term: NewOutput;
  readonly outputs: readonly (readonly [name: string, type: TensorType])[];
  readonly does: string;
}

const scalar = (number: number): Tensor => Tensor.of("float", [], Float32Array.of(number));

/** The classes of an image's scores lie along its channels, and any others along the last axis. */
const classAxis = ({ shape }: Source): number => (shape.length > 3 ? 1 : shape.length - 1);

const builders: Readonly<Record<Head, (source: Source) => Built>> = {
  softmax(source) {
    const { value, type, shape, opset } = source;
    const [axis, last] = [classAxis(source), shape.length - 1];
    const along = (data: Term, at: number): NewOutput => op("Softmax", [data], attribute.int("axis", at));
    // Before opset 13, a Softmax spans all axes from its own on.
    const swap = [...shape.keys()].with(axis, last).with(last, axis);
    const term =
      opset >= 13 || axis === last ? along(value, axis) : transpose(along(transpose(value, swap), last), swap);
    return { term, outputs: [["probabilities", tensorType(type, shape)]], does: `the softmax along axis ${axis}` };
  },

  "top-k"(source) {
    const { value, type, shape, opset, k } = source;
    const axis = classAxis(source);
    const classes = shape[axis];
    if (k < 1 || (typeof classes === "number" && k > classes)) {
      throw new UserError(
        `${quoted(value.name)} has ${classes ?? "?"} entries along axis ${axis}, so it has no top ${k}.`,
      );
    }
    const along = attribute.int("axis", axis);
    const [term] =
      opset >= 10
        ? opWithOutputs(2, "TopK", [value, int64s([k])], along)
        : opWithOutputs(2, "TopK", [value], along, attribute.int("k", k));
    return {
      term: required(term, "A TopK"),
      outputs: [
        ["top_values", tensorType(type, shape.with(axis, k))],
        ["top_indices", tensorType("int64", shape.with(axis, k))],
      ],
      does: `the ${k} largest entries along axis ${axis}`,
    };
  },

  // Normalizing cancels the division by the number of tokens, so a sum stands for the mean. Half precision would overflow.
  "mean-pool"(source) {
    const { value, type, shape, mask } = source;
    const states = type === "float" ? value : cast(value, "float");
    const masked = mask ? op("Mul", [states, withAxes(source, "Unsqueeze", cast(mask, "float"), [2])]) : states;
    const sum = withAxes(source, "Squeeze", reduce(source, "ReduceSum", masked, [1]), [1]);
    const unit = op("Div", [sum, op("Add", [reduce(source, "ReduceL2", sum, [1]), scalar(LEAST_NORM)])]);
    return {
      term: type === "float" ? unit : cast(unit, type),
      outputs: [["sentence_embedding", tensorType(type, shape.toSpliced(1, 1))]],
      does: `the mean over ${mask ? `the tokens that ${quoted(mask.name)} marks` : "all tokens"}, scaled to length 1`,
    };
  },

  "last-token"(source) {
    const { value, type, shape, mask, opset } = source;
    const outputs = [["last_logits", tensorType(type, shape.toSpliced(1, 1))] as const];
    if (opset < LAST_TOKEN_SINCE) {
      throw new UserError(`The head \`last-token\` needs opset ${LAST_TOKEN_SINCE}. Move the model there first.`);
    }
    const second = attribute.int("axis", 1);
    if (!mask)
      return { term: op("Gather", [value, Tensor.ofInt64([], [-1])], second), outputs, does: "the last token" };
    // The padding may be on either side. With a cache the mask is longer than the logits, so the index counts from the end.
    const last = op("ArgMax", [cast(mask, "float")], second, attribute.int("select_last_index", 1));
    const fromEnd = op("Sub", [last, op("Gather", [op("Shape", [mask]), int64s([1])])]);
    const term = op("GatherND", [value, fromEnd], attribute.int("batch_dims", 1));
    return { term, outputs, does: `the last token that ${quoted(mask.name)} marks` };
  },
};

const readsTokens = (head: Head): boolean => head === "mean-pool" || head === "last-token";

/** Whether an output of this declared type is one that the head is made for. */
export function suitsHead(head: Head, { elementType, shape }: TensorType): boolean {
  const isFloat = ["float", "double", "float16", "bfloat16"].includes(elementType);
  return isFloat && (!shape || (readsTokens(head) ? shape.length === 3 : shape.length > 0));
}

/** A decoder's own mask goes before its encoder's. */
function maskOf(model: Model): Value | undefined {
  const masks = portsOf(model)
    .filter(({ role, type }) => role === "input" && type?.kind === "tensor" && type.shape?.length === 2)
    .map(({ value }) => value)
    .filter(({ name }) => /mask(?!ed)/i.test(name) && !/pad/i.test(name));
  return masks.find(({ name }) => /decoder/i.test(name)) ?? masks.find(({ name }) => !/encoder/i.test(name));
}

/** The new outputs stand where the old one did. It gives them, and a note for the user. */
export function addHead(
  editor: Editor,
  { port, head, k = USUAL_K }: ChangeOf<"head">,
): { outputs: Value[]; note: string } {
  const { model } = editor;
  const { graph } = model;
  const { value, type: declared } = convertiblePort(model, port, [...graph.outputs], "output");
  const type = declared.shape ? declared : portTypeOf(value, model);
  if (type.kind !== "tensor" || !type.shape || !suitsHead(head, type)) {
    const wanted = readsTokens(head) ? "floats of the shape [batch, tokens, features]" : "floats of a known rank";
    throw new UserError(`The head ${quoted(head)} needs ${wanted}, and ${quoted(port)} is not that.`);
  }
  const source = { value, type: type.elementType, shape: type.shape, mask: maskOf(model), k, ...standardOpset(editor) };
  const { term, outputs, does } = builders[head](source);
  const results = outputs.map(([name, resultType]) => ({ result: editor.newValue(graph, name), resultType }));
  const values = results.map(({ result }) => result);
  new Inserter(editor).insert(term, { endOf: graph }, head.replace("-", "_"), values);

  const [old, ...later] = graph.outputs.slice(graph.outputs.findIndex((output) => output.value === value));
  for (const output of [old ?? [], later].flat()) editor.removeDeclaration(output);
  for (const { result, resultType } of results) editor.addDeclaration("output", graph, result, resultType);
  for (const output of later) editor.addDeclaration("output", graph, output.value, output.type, output.extras);
  const names = values.map(({ name }) => quoted(name)).join(" and ");
  return {
    outputs: values,
    note: `${names} ${values.length > 1 ? "take" : "takes"} the place of ${quoted(port)}: ${does}.`,
  };
}
