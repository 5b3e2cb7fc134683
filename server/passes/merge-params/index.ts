import { inlineBytes, PROTOBUF_LIMIT } from "../../formats/save/overflow";
import type { Editor } from "../../ir/editor";
import { UserError } from "../../ir/errors";
import { atValue, type Finding, keyOfValue } from "../../ir/finding";
import { groupsOf } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import { allGraphs, allTensors } from "../../ir/walk";
import { counted, formatBytes, inPlaces, quoted } from "../../ir/wording";
import { byteSize, choice } from "../options/option";
import { sharedOptions } from "../options/shared";
import { definePass, type PassAction, type PassContext, type PassRequest } from "../pass";
import type { PassResult } from "../result";
import { codes } from "./codes";
import { holderCalls, holdParameters, sortForHolder } from "./holder";
import { classify, type Exclusion, isParameter, type Parameter, storedValues } from "./parameters";
import { shardStore } from "./shards";
import { storeParameters } from "./store";

/**
 * Gathering the parameters in one data file is offered from these numbers of files and nodes on, and from this share of
 * protobuf's limit.
 */
const [MANY_FILES, MANY_NODES, NEAR_LIMIT] = [3, 8, 0.75 * PROTOBUF_LIMIT];
const STORE_TITLE = "Keep all parameters in one data file";
const SHARDS_TITLE = "Keep all parameters in data files";
/** Sharding is offered in the editor from this many bytes of parameters on. */
const WORTH_SHARDING = 1e6;

const options = {
  holder: choice(["store", "node"], {
    help: "Where `merge-params` puts the parameters: in a data file, or in a node.",
    placeholder: "holder",
  }),
  shardSize: byteSize({ help: "Divides the parameters among data files of at most this size.", runsPass: "last" }),
  ...sharedOptions("keep"),
};

/**
 * @pass merge-params
 * Gathers the parameters in one holder, under their own names. That saves files, nodes or memory while loading, and
 * does not make a model faster.
 *
 * - The holder `store` is one data file, with the initializers in the order of their first use. It needs a binary
 *   model.
 * - The holder `node` is one call of the function `graphwright.merged<count>`, with an output for each parameter. It
 *   raises the IR version to 8. Packed quantized weights get a node of their own.
 * - `--shard-size` divides the store among `NAME.onnx.data`, `NAME.onnx.data_1` and so on. A larger tensor is cut along
 *   its first axis and joined by a `Concat`, so the runtime holds it in memory instead of mapping it. A tensor that
 *   cannot be cut, such as one of 4 bits, is refused. The size does not limit the model file.
 *
 * Scalars, strings, sparse tensors and whatever shape inference may read stay out of both holders, because ONNX Runtime
 * cannot load shapes from a data file. Inputs, outputs, kept or annotated names, and the tensors of subgraphs stay out
 * of the node.
 */
export const mergeParams = definePass({
  id: codes.source,
  title: STORE_TITLE,
  changes: "nothing",
  options,
  codes,
  places: "parameters",
  inspect,
  actions,
  titleFor: ({ shardSize = 0 }) => `${SHARDS_TITLE} of at most ${formatBytes(shardSize)}`,
  apply,
});

function sortForStore(model: Model): (Parameter | Exclusion)[] {
  return allGraphs(model)
    .flatMap(storedValues)
    .map((value) => classify(model, value));
}

function* inspect(model: Model, { dataFile, keep }: PassContext<typeof options>): Iterable<Finding> {
  const sorted = sortForStore(model);
  const offer = dataFile === undefined ? undefined : storeOffer(model, sorted.filter(isParameter), dataFile);
  if (offer) yield offer;
  // In a model without a holder, a tensor that is left out because it is a shape is not worth a finding.
  const candidates = holderCalls(model).length > 0 ? sortForHolder(model, keep) : offer ? sorted : [];
  const exclusions = candidates.flatMap((found) => (isParameter(found) ? [] : found));
  for (const group of groupsOf(exclusions, ({ reason }) => reason)) {
    const messageOf = ({ value, reason }: Exclusion): string =>
      `${quoted(value.name)} stays out of the holder: it ${reason}.`;
    const [first] = group;
    yield codes.finding(first.code, {
      key: keyOfValue(model, first.value),
      message: inPlaces(messageOf(first), group.length, "tensor"),
      subjects: group.map(({ value }) => atValue(value)),
      memberMessages: group.map(messageOf),
    });
  }
}

function storeOffer(model: Model, parameters: readonly Parameter[], dataFile: string): Finding | undefined {
  const files = new Set(allTensors(model).flatMap(({ external }) => external?.location ?? []));
  const inNodes = parameters.filter(({ value }) => value.producer && value.graph.root === model.graph);
  const inline = parameters.filter(({ tensor }) => !tensor.external);
  const offer = (
    code: keyof typeof codes.entries,
    members: readonly Parameter[],
    problem: string,
    gain: string,
  ): Finding =>
    codes.finding(code, {
      key: "",
      message: problem,
      advice: `All ${counted(parameters.length, "parameter")} could be in ${quoted(dataFile)}, ${gain}.`,
      removes: { nodes: inNodes.flatMap(({ value }) => value.producer ?? []), tensors: [] },
      subjects: members.slice(0, 1).map(({ value }) => atValue(value)),
      action: { title: STORE_TITLE, gain: { nodes: inNodes.length, initializers: -inNodes.length } },
    });

  const [size, leaving] = [inlineBytes(model), inline.reduce((sum, { tensor }) => sum + tensor.byteLength, 0)];
  const smallerFile = `which takes ${formatBytes(leaving)} out of the model file`;
  if (size > NEAR_LIMIT && leaving > size / 2) {
    return offer(
      "near-protobuf-limit",
      inline,
      `The model file holds ${formatBytes(size)} of tensors, and protobuf stops at 2.15 GB.`,
      smallerFile,
    );
  }
  if (files.size >= MANY_FILES) {
    const external = parameters.filter(({ tensor }) => tensor.external);
    return offer(
      "many-data-files",
      external,
      `The tensors are in ${counted(files.size, "data file")}.`,
      `which saves ${counted(files.size - 1, "file")}`,
    );
  }
  if (inNodes.length < MANY_NODES) return undefined;
  return offer(
    "parameters-in-nodes",
    inNodes,
    `${counted(inNodes.length, "parameter")} are \`Constant\` nodes.`,
    smallerFile,
  );
}

function actions(model: Model, { dataFile, keep }: PassContext<typeof options>): PassAction[] {
  const isStored = ({ value, tensor }: Parameter): boolean =>
    tensor.external?.location === dataFile && !(value.producer && value.graph === model.graph);
  const parameters = dataFile === undefined ? [] : sortForStore(model).filter(isParameter);
  const canStore = !parameters.every(isStored);
  const canShard = parameters.reduce((sum, { tensor }) => sum + tensor.byteLength, 0) >= WORTH_SHARDING;
  const asks = { option: "shardSize", help: "The most that one data file may hold.", suggestion: "100MB" };
  const canHold = sortForHolder(model, keep).filter(isParameter).length > 1;
  return [
    ...(canStore ? [{ title: STORE_TITLE, options: { holder: "store" } }] : []),
    ...(canShard ? [{ title: `${SHARDS_TITLE} under a size`, options: { holder: "store" }, asks }] : []),
    ...(canHold ? [{ title: "Hold all parameters in one node", options: { holder: "node" } }] : []),
  ];
}

function apply(editor: Editor, request: PassRequest<typeof options>): PassResult {
  const { holder, dataFile, shardSize } = request;
  if (holder === "node" && shardSize !== undefined)
    throw new UserError("Only the store has shards, and a holder node has none.");
  if (shardSize !== undefined) editor.log.beginPass({ id: codes.source, title: SHARDS_TITLE });
  if (holder === "node") holdParameters(editor, request.keep, request.selection);
  else if (dataFile !== undefined) storeParameters(editor, dataFile, request.keep, request.selection);
  else throw new UserError("Only a binary model can ask for a new data file. Convert this one first.");
  return dataFile === undefined || shardSize === undefined ? {} : shardStore(editor, dataFile, shardSize);
}
