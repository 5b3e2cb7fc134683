import { isSameFile } from "../formats/files/source-file";
import { isRulesFile } from "../formats/format";
import { loadModel } from "../formats/load";
import { saveModel } from "../formats/save/save-model";
import { UserError } from "../ir/errors";
import { counted, listed, quoted } from "../ir/wording";
import { valuesNamed } from "../passes/interface/ports";
import { refuseAddedErrors } from "../passes/result-check";
import { addStarterRule } from "../passes/rules/starter";
import { requireSoundStructure } from "../passes/run";
import { extractModel, nodesBetween } from "../rewrite/interface/extract";
import { ExitStatus, printNotes, printResult } from "./outcome";

export interface ExtractOptions {
  readonly output: string;
  readonly from?: readonly string[];
  readonly to: readonly string[];
}

/**
 * @command extract
 * The command takes the nodes that compute `--to`, back to `--from` or else to the model's inputs. The values of
 * `--from` become the first inputs, even if they were weights. The initializers and functions that the nodes need come
 * along, and anything else that they read becomes a further input.
 *
 * The nodes must lie in one graph, which may be a branch or a function's body. If the type of an input or output is
 * unknown, as after a custom operator, declare it first. If a node takes an attribute from its function's caller,
 * specialize or inline the call first.
 */
export function extract(path: string, { output, from = [], to }: ExtractOptions): number {
  if (to.length === 0) throw new UserError("Name the values that become outputs, as in --to NAME.");
  if (isSameFile(path, output)) throw new UserError(`The extracted model needs a name other than ${path}.`);
  const source = requireSoundStructure(loadModel(path), path);
  const [inputs, outputs] = [valuesNamed(source, from), valuesNamed(source, to)];
  if (isRulesFile(output)) {
    const nodes = nodesBetween(inputs, outputs);
    addStarterRule(output, source, nodes);
    printResult(
      `Added a rule with ${counted(nodes.length, "node")} as its pattern to ${output}. Write its replacement, and use it with --rules.`,
    );
    return ExitStatus.done;
  }
  const model = extractModel(source, nodesBetween(inputs, outputs), { inputs, outputs });
  refuseAddedErrors(model, () => source, `${output} was not written.`);
  printNotes(saveModel(model, output).notes);

  const { graph } = model;
  const ports = graph.inputs.map(({ value }) => value);
  const namesOf = (values: typeof ports): string => listed(values.map(({ name }) => quoted(name)));
  const unread = ports.filter(({ isUsed }) => !isUsed);
  const further = ports.slice(inputs.length).filter(({ initializer }) => !initializer);
  if (unread.length > 0) printNotes([`No extracted node reads ${namesOf(unread)}.`]);
  if (inputs.length > 0 && further.length > 0) printNotes([`The new model also takes ${namesOf(further)}.`]);
  const sizes = [counted(ports.length, "input"), counted(outputs.length, "output")];
  printResult(`Wrote ${counted(graph.nodeCount, "node")} to ${output}, with ${listed(sizes)}.`);
  return ExitStatus.done;
}
