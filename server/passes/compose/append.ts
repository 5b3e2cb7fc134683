// Copies a second model to the end of the first.
import { isFeedable } from "../../analysis/literals";
import { trainingGraphs } from "../../formats/binary/kept-fields";
import { cloneFunction, Cloner } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import { required, UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { dependencyOrder } from "../../ir/order";
import { Tensor } from "../../ir/tensor";
import type { DeclaredDim } from "../../ir/type";
import { Value } from "../../ir/value";
import { allTensors, graphsUnder } from "../../ir/walk";
import { listed, quoted } from "../../ir/wording";
import type { Joints } from "../../measure/verify/composition";
import { dimsIn, mapDims } from "../../rewrite/interface/dims";
import { fixableSymbols, fixDimensions } from "../../rewrite/interface/fix-dimensions";
import { hiddenReliance, portsOf, vacateNames } from "../../rewrite/interface/port-edits";
import { RECORD_KEY } from "../../rewrite/interface/record";
import { inputsOf, isFixed } from "../../runtime/inputs";
import { type Connection, connectionsBetween } from "./connections";
import { alignHeaders } from "./headers";

/** `second` is used up. The outputs that are connected give way to the second model's. */
export function append(
  editor: Editor,
  second: Model,
  connect: Readonly<Record<string, string>>,
): Joints & { notes: string[] } {
  const { model } = editor;
  const { graph } = model;
  if (trainingGraphs(second).length > 0)
    throw new UserError("The second model has training graphs, which cannot come along.");
  const notes = fixOpenSizes(editor, connectionsBetween(model, second, connect));
  const own = new Editor(second);
  notes.push(...alignHeaders(editor, own));
  const connections = connectionsBetween(model, second, connect);
  const fed = new Map(connections.map(({ from, to }) => [to.value, from]));
  const computed = new Map(connections.flatMap(({ from, to }) => (from.isInput ? [] : [[to.value.name, from.name]])));
  for (const { from, to } of connections) {
    notes.push(
      from.isInput && from.name === to.value.name
        ? `Both models read the input ${quoted(from.name)}.`
        : `${quoted(from.name)} feeds ${quoted(to.value.name)}.`,
    );
  }
  for (const output of graph.outputs.filter(
    ({ value }) => !value.isInput && connections.some(({ from }) => from === value),
  )) {
    editor.removeDeclaration(output);
    if (output.value.producer) editor.addDeclaration("info", graph, output.value, output.type, output.extras);
  }

  const ports = portsOf(second).filter(({ role, value }) => role === "output" || !fed.has(value));
  const names = namesForPorts(
    editor,
    ports.map(({ value }) => value.name),
  );
  notes.push(
    ...[...names].flatMap(([old, name]) =>
      old === name ? [] : `The second model's ${quoted(old)} is now ${quoted(name)}.`,
    ),
  );
  const symbolFor = symbolsOf(model, connections);
  const cloner = new Cloner({
    valueName: (name) => editor.freshName(name),
    nodeName: (name) => editor.freshNodeName(name),
    retype: (type) => mapDims(type, symbolFor),
  });
  const copyOf = (value: Value): Value => required(cloner.copyOf(value), `the copy of ${value.name}`);
  for (const [input, from] of fed) cloner.substitute(input, from);
  const standIns = new Map(
    ports.map(({ value }) => [value, new Value(required(names.get(value.name), "a port's name"), graph)]),
  );
  for (const [value, standIn] of standIns) if (!fed.has(value)) cloner.substitute(value, standIn);

  const dataFile = allTensors(model).find(({ external }) => external)?.external?.location;
  for (const input of second.graph.inputs)
    if (!fed.has(input.value) && isFeedable(second, input.value)) cloner.declaration(editor, input, graph);
  for (const value of second.graph.initializers) {
    if (fed.has(value)) continue;
    const tensor = required(value.initializer, `the initializer ${value.name}`);
    const moves = tensor instanceof Tensor && tensor.external && dataFile !== undefined;
    const copy = standIns.get(value) ?? cloner.newCopy(value, graph);
    editor.setInitializer(copy, moves ? tensor.with({ external: { location: dataFile } }) : tensor, graph);
  }
  cloner.nodes(editor, dependencyOrder(second.graph).nodes, { endOf: graph });
  for (const info of second.graph.valueInfos) if (info.value.producer) cloner.declaration(editor, info, graph);
  for (const output of second.graph.outputs) {
    const [source, result] = [copyOf(output.value), required(standIns.get(output.value), "an output")];
    if (!result.isDefined)
      editor.addNode({ opType: "Identity", inputs: [source], outputs: [result] }, { endOf: graph });
    editor.addDeclaration("output", graph, result, output.type && mapDims(output.type, symbolFor), output.extras);
  }
  for (const fn of second.functions) editor.addFunction(cloneFunction(fn));
  const keys = new Set([RECORD_KEY, ...model.metadata.map(([key]) => key)]);
  const metadata = second.metadata.filter(([key]) => !keys.has(key));
  if (metadata.length > 0) editor.setMetadata([...model.metadata, ...metadata]);

  const further = inputsOf(second).filter(({ value }) => !fed.has(value) && !value.initializer);
  if (further.length > 0)
    notes.push(`The result also takes ${listed(further.map(({ value }) => quoted(copyOf(value).name)))}.`);
  return {
    notes,
    computed,
    inputs: new Map(
      inputsOf(second).flatMap(({ value }) => (computed.has(value.name) ? [] : [[value.name, copyOf(value).name]])),
    ),
    outputs: new Map(
      second.graph.outputs.map(({ value }) => [value.name, required(names.get(value.name), "an output's name")]),
    ),
  };
}

/** Inside one model, no runtime checks the sizes that the second one was made for. So the first one's inputs get them. */
function fixOpenSizes(editor: Editor, connections: readonly Connection[]): string[] {
  const fixable = fixableSymbols(editor.model);
  const sizes = new Map<string, number>();
  const notes: string[] = [];
  for (const { from, type, to } of connections) {
    for (const [axis, wanted] of dimsIn(to.type).entries()) {
      const given = dimsIn(type)[axis];
      if (!isFixed(wanted) || isFixed(given) || (typeof given === "string" && sizes.has(given))) continue;
      const need = `the second model needs a size of ${wanted} on axis ${axis} of ${quoted(from.name)}`;
      if (typeof given === "string" && fixable.includes(given)) {
        sizes.set(given, wanted);
        notes.push(
          `Fixed ${quoted(given)}, because ${need}. To keep it dynamic, free that dimension of the second model first.`,
        );
      } else notes.push(`Nothing checks any longer that ${need.replace("needs", "gets")}.`);
    }
  }
  return sizes.size > 0 ? [...notes, ...fixDimensions(editor, Object.fromEntries(sizes))] : notes;
}

/** The second model's ports keep their names, unless the first has such a port. Its inner values give way. */
function namesForPorts(editor: Editor, wanted: readonly string[]): Map<string, string> {
  const { model } = editor;
  const ports = new Set(portsOf(model).map(({ value }) => value.name));
  const kept = new Set(wanted.filter((name) => !ports.has(name) && hiddenReliance(model, name) === undefined));
  vacateNames(editor, kept);
  return new Map([...new Set(wanted)].map((name) => [name, kept.has(name) ? name : editor.freshName(name)]));
}

/** A runtime takes two axes of one name for equal, so the second model's symbols follow the connections or stay apart. */
function symbolsOf(first: Model, connections: readonly Connection[]): (dim: DeclaredDim) => DeclaredDim {
  const declarations = graphsUnder(first.graph).flatMap((graph) => [
    ...graph.inputs,
    ...graph.outputs,
    ...graph.valueInfos,
  ]);
  const taken = new Set(declarations.flatMap(({ type }) => dimsIn(type)));
  const known = new Map<DeclaredDim, DeclaredDim>();
  for (const { type, to } of connections) {
    for (const [axis, dim] of dimsIn(to.type).entries()) if (!known.has(dim)) known.set(dim, dimsIn(type)[axis]);
  }
  return (dim) => {
    if (typeof dim !== "string") return dim;
    if (known.has(dim)) return known.get(dim);
    let symbol = dim;
    for (let suffix = 2; taken.has(symbol); suffix++) symbol = `${dim}_${suffix}`;
    return symbol;
  };
}
