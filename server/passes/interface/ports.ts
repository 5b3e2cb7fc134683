// The passes that change a model's inputs or outputs at the values that the user names.
import { didYouMean, nearest } from "../../analysis/validity/spelling";
import { UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import type { Value } from "../../ir/value";
import { allGraphs, valuesDefinedIn } from "../../ir/walk";
import { quoted } from "../../ir/wording";
import { dropOutput, exposeValue, freezeInitializer, type PortAction } from "../../rewrite/interface/ports";
import { names } from "../options/option";
import { definePass, type Pass } from "../pass";

interface PortPass extends Pick<Pass, "id" | "title"> {
  readonly option: string;
  readonly help: string;
  readonly action: PortAction;
  readonly isOffered?: (value: Value) => boolean;
}

/** The values with these names. One of the main graph comes before its namesakes in subgraphs and functions. */
export function valuesNamed(model: Model, wanted: readonly string[]): Value[] {
  const inner = allGraphs(model).flatMap(valuesDefinedIn);
  const byName = new Map([...inner, ...valuesDefinedIn(model.graph)].map((value) => [value.name, value]));
  return [...new Set(wanted)].map((name) => {
    const value = byName.get(name);
    if (value) return value;
    throw new UserError(`The model has no value ${quoted(name)}.${didYouMean(nearest(name, byName.keys(), String))}`);
  });
}

function portPass({ id, title, option, help, action, isOffered = () => true }: PortPass): Pass {
  return definePass({
    id,
    title,
    changes: "interface",
    options: { [option]: names({ help, placeholder: "values", runsPass: true }) },
    actionsAt: (model, { value }) =>
      value?.graph === model.graph && isOffered(value) && action.obstacle(model, value) === undefined
        ? [{ title: action.title(value), options: { [option]: [value.name] } }]
        : [],
    apply(editor, { [option]: wanted = [] }) {
      if (wanted.length === 0) throw new UserError(`Name the values for ${quoted(id)}, as in --${id} NAME.`);
      for (const value of valuesNamed(editor.model, wanted)) action.apply(editor, value);
      return {};
    },
  });
}

/**
 * @pass freeze
 * An initializer that is also an input is only a default, since a caller can override it. This pass takes it off the
 * inputs, so that other passes can fold, merge and quantize it. It refuses an input without an initializer, a model
 * older than IR version 4, and a value at which a node would fail.
 */
export const freeze = portPass({
  id: "freeze",
  title: "Freeze inputs at their defaults",
  option: "freeze",
  help: "Inputs to freeze at their initializers, so that they are constants.",
  action: freezeInitializer,
});

/**
 * @pass expose
 * Adds inner values to the end of the model's outputs, with their inferred types. It refuses a value that lies in a
 * subgraph or a function, and one whose type is unknown.
 */
export const expose = portPass({
  id: "expose",
  title: "Expose values as outputs",
  option: "expose",
  help: "Values to add to the model's outputs.",
  action: exposeValue,
  isOffered: ({ producer }) => producer !== undefined,
});

/**
 * @pass drop-output
 * Takes outputs away, after which `simplify` removes the nodes that only they needed. It refuses to drop the only
 * output, or one that training information names.
 */
export const dropOutputs = portPass({
  id: "drop-output",
  title: "Drop outputs",
  option: "dropOutput",
  help: "Outputs to take away. `simplify` then removes the nodes that only they needed.",
  action: dropOutput,
});
