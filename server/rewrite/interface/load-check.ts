import { currentShapes } from "../../analysis/current-shapes";
import type { Editor } from "../../ir/editor";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import { allNodes } from "../../ir/walk";
import { quoted } from "../../ir/wording";
import { LatentFailures } from "../latent-failures";
import { isNeverZero } from "../rules/views";
import { describeFault, runtimeFaults } from "../runtime-faults/table";
import { FaultWatch } from "../runtime-faults/watch";

/**
 * A runtime that knows more of the inputs infers and optimizes more, and can then refuse the model or get it wrong. Make
 * this before such a change, and call `finish` after it.
 */
export class LoadCheck {
  private readonly knownFailures: ReadonlyMap<Node, string>;
  private readonly watch: FaultWatch;

  constructor(private readonly editor: Editor) {
    this.knownFailures = failuresIn(editor.model);
    this.watch = new FaultWatch(editor.model);
  }

  /** Steps around the runtime's faults, or throws a `UserError` that starts with `refusal`. */
  finish(refusal: string): void {
    dropUnlikeEmptyInputs(this.editor);
    const failure = ({ opType, label }: Node, reason: string): UserError =>
      new UserError(`${refusal}, because its ${quoted(opType)} node ${quoted(label)} would fail. ${reason}`);
    for (const [node, reason] of failuresIn(this.editor.model)) {
      if (!this.knownFailures.has(node)) throw failure(node, reason);
    }
    const [unavoidable] = this.watch.stepAround(this.editor);
    if (unavoidable) throw failure(unavoidable.node, `${describeFault(unavoidable.fault)}.`);
  }
}

function misleadingConcats(model: Model): Node[] {
  const latent = new LatentFailures(model, currentShapes(model));
  return allNodes(model).filter((node) => node.is("Concat") && latent.misleadsInference(node));
}

/** An input of length 0, such as an empty cache, adds nothing to a Concat in which another input is never empty. */
function dropUnlikeEmptyInputs(editor: Editor): void {
  const shapes = currentShapes(editor.model);
  for (const concat of misleadingConcats(editor.model)) {
    const kept = concat.inputs.filter((input) => input && shapes.shapeOf(input)?.at(concat.int("axis") ?? 0) !== 0);
    if (kept.some((input) => input && shapes.shapeOf(input)?.every(isNeverZero))) editor.setInputs(concat, kept);
  }
}

/** The nodes that would fail if they ran, each with the reason. */
function failuresIn(model: Model): Map<Node, string> {
  const shapes = currentShapes(model);
  const calls = model.functionCount > 0 ? allNodes(model).filter((node) => shapes.failsInside(node)) : [];
  const concatFault = `${describeFault(runtimeFaults["inference-unlike-kernel"])}.`;
  return new Map([
    ...misleadingConcats(model).map((concat) => [concat, concatFault] as const),
    ...calls.map((call) => [call, "The fault lies in a branch of its function."] as const),
    ...shapes
      .failures()
      .filter(({ stopsRunning }) => stopsRunning)
      .map(({ node, message }) => [node, message] as const),
  ]);
}
