import { cloneModel } from "../../ir/clone";
import { Editor } from "../../ir/editor";
import { Rejection, UserError } from "../../ir/errors";
import { groupsOf } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import type { Declaration } from "../../ir/value";
import { listed, quoted } from "../../ir/wording";
import { verify } from "../../measure/verify/verify";
import { dimsIn } from "../../rewrite/interface/dims";
import { fixableSymbols } from "../../rewrite/interface/fix-dimensions";
import { freeDimensions } from "../../rewrite/interface/free";
import { type FreedAxis, isBatchAxis } from "../../rewrite/interface/free/axes";
import { portNamed } from "../../rewrite/interface/port-edits";
import { inputsOf, isFixed } from "../../runtime/inputs";
import { sharedOptions } from "../options/shared";
import { definePass, type PassContext } from "../pass";
import { pairs } from "./options";
import { checkFor, checkSchema, digestOfGraphs } from "./plan-check";

const EVERY_INPUT = "*";

function parsePlace(place: string): { name: string; axis: number } {
  const [, name, axis] = /^(.+)\[\s*(-?\d+)\s*\]$/.exec(place) ?? [];
  if (name === undefined)
    throw new UserError(`${quoted(place)} names no axis. Give an input and an axis, as in input[0]=batch.`);
  return { name, axis: Number(axis) };
}

const options = {
  freeDim: pairs({
    help: "Fixed dimensions of the inputs to make dynamic, as in `input[0]=batch`. `*` stands for every input.",
    placeholder: "input[axis]=symbol",
    example: "input[0]=batch",
    runsPass: true,
    check(place, symbol) {
      parsePlace(place);
      if (!/^[\p{L}_][\p{L}\p{N}_]*$/u.test(symbol))
        throw new UserError(`${quoted(symbol)} is no symbol. Give a name, such as batch.`);
    },
  }),
  ...sharedOptions("keep", "dims"),
};

const requiredInputs = (model: Model): Declaration[] =>
  inputsOf(model).filter(({ value, type }) => !value.initializer && type?.kind === "tensor");

function axesNamed(model: Model, place: string, symbol: string): FreedAxis[] {
  const { name, axis: given } = parsePlace(place);
  const inputs = name === EVERY_INPUT ? requiredInputs(model) : [portNamed(name, inputsOf(model), "input")];
  const axes = inputs.flatMap(({ value, type }) => {
    const dims = dimsIn(type);
    const [axis, size] = [given < 0 ? given + dims.length : given, dims.at(given)];
    if (isFixed(size) && size > 0 && !value.initializer && type?.kind === "tensor")
      return { value, axis, size, symbol };
    if (name === EVERY_INPUT) return [];
    if (value.initializer) throw new UserError(`${quoted(name)} has an initializer, which would no longer fit.`);
    if (type?.kind !== "tensor") throw new UserError(`${quoted(name)} is not declared as a tensor.`);
    if (axis < 0 || axis >= dims.length)
      throw new UserError(`${quoted(name)} has rank ${dims.length}, so it has no axis ${given}.`);
    throw new UserError(
      `${quoted(place)} is ${size === 0 ? "empty, so nothing shows what depends on it" : "dynamic already"}.`,
    );
  });
  if (axes.length === 0) throw new UserError(`No input has a fixed size on axis ${given}.`);
  // `*` passes over an input whose size there is another than the first input's, such as a list of settings.
  return axes.filter(({ size }) => size === axes[0]?.size);
}

/** A mask or a list of token types has the shape of the ids that it goes with, and would fail without their symbols. */
function companionsOf(model: Model, named: readonly FreedAxis[]): FreedAxis[] {
  const others = requiredInputs(model).filter(({ value }) => !named.some((axis) => axis.value === value));
  return others.flatMap(({ value, type }) => {
    const isFloat = type?.kind === "tensor" && /float|double/.test(type.elementType);
    if (dimsIn(type).length < 2 || (isFloat && !/mask/i.test(value.name))) return [];
    const twin = named.find((axis) => dimsIn(axis.value.declaredType).join() === dimsIn(type).join());
    return named.filter((axis) => axis.value === twin?.value).map((axis) => ({ ...axis, value }));
  });
}

function free(editor: Editor, { freeDim, keep }: PassContext<typeof options>): string[] {
  const { model } = editor;
  const places = Object.entries(freeDim);
  if (places.length === 0) throw new UserError("Give `free-dim` its dimensions, as in --free-dim 'input[0]=batch'.");
  const named = places.flatMap(([place, symbol]) => axesNamed(model, place, symbol));
  const companions = companionsOf(model, named);
  const axes = [...named, ...companions];
  const placeOf = ({ value, axis }: FreedAxis): string => quoted(`${value.name}[${axis}]`);
  for (const [first, ...others] of groupsOf(axes, ({ symbol }) => symbol)) {
    const symbol = quoted(first.symbol);
    if (fixableSymbols(model).includes(first.symbol)) {
      throw new UserError(
        `An input has the dimension ${symbol} already. Choose another name, or fix it and free all its axes together.`,
      );
    }
    const other = others.find(({ size }) => size !== first.size);
    if (other)
      throw new UserError(
        `${placeOf(first)} is ${first.size} and ${placeOf(other)} is ${other.size}, so they cannot both be ${symbol}.`,
      );
    const twice =
      isBatchAxis(first) &&
      groupsOf([first, ...others], ({ value }) => value).find((own) => own.some(({ axis }) => axis !== own[0].axis));
    if (twice) throw new UserError(`${quoted(twice[0].value.name)} cannot have the batch ${symbol} on two axes.`);
  }
  const clash = groupsOf(axes, placeOf).find((group) => group.some(({ symbol }) => symbol !== group[0].symbol));
  if (clash) throw new UserError(`${placeOf(clash[0])} has been given two symbols.`);

  const distinct = groupsOf(axes, placeOf).map(([first]) => first);
  const shared = requiredInputs(model).filter(({ value }) => !axes.some((axis) => axis.value === value));
  const sharedNames = axes.some(isBatchAxis) ? listed(shared.map(({ value }) => quoted(value.name))) : "";
  return [
    ...(companions.length > 0
      ? [`Also freed ${listed(companions.map(placeOf))}, for having the shape of an input that was named.`]
      : []),
    ...(sharedNames ? [`All entries of the batch share ${sharedNames}. To give each its own, name that too.`] : []),
    ...freeDimensions(editor, distinct, keep),
  ];
}

const titleOf = (places: Readonly<Record<string, string>>): string =>
  `Make ${listed(Object.keys(places).map(quoted))} dynamic (changes the model's inputs and outputs)`;

/**
 * @pass free-dim
 * Turns a fixed size into a symbol, as in `--free-dim "input[0]=batch"`. The place `*[0]` stands for every input that
 * has the first input's first size. An integer input or a mask with the shape of a named input follows that input.
 * Calls of functions that the dimension reaches are inlined.
 *
 * The symbol says what the dimension means. It is a batch if it is `B` or `N` or contains `batch`. On axis 0 it is also
 * a batch unless it contains `seq`, `len`, `time`, `frame`, `token`, `step`, `height` or `width`.
 *
 * **For a batch,** the result gives for each entry what the original gives for that entry alone. The pass follows the
 * batch through each operator, so an export at batch 1 serves as well as any.
 *
 * - Reshape targets follow the batch. A constant that is joined to it, such as a class token, is repeated for each
 *   entry. All entries share an input that you did not name. In an output without an axis for the batch, the entries
 *   follow one another along the first axis.
 * - The pass refuses at a node that works across the batch, such as a `Softmax` along it or `DynamicQuantizeLinear`, so
 *   free the batch before you quantize. It also refuses at a `Loop`, a `Scan`, an `If` that depends on the batch, an
 *   unknown operator, and sizes that depend on data.
 * - It checks the result on a batch of 3 against three runs of the original, and writes nothing if they differ. A
 *   replayed recipe runs nothing, so add `--verify` when you replay one on another graph.
 *
 * **For a length, a height or a width,** the targets of `Reshape`, `Expand` and `Resize` follow the symbol.
 *
 * - The pass refuses at a constant with other numbers for each position, such as position embeddings or a causal mask.
 *   It also refuses at a weight that has the size, at a `Reshape` that splits the dimension or meets it at size 1, and
 *   at an index in the far half of the axis.
 * - Nothing says what the original would give at another length. The check therefore shows only that the result agrees
 *   at the old size and runs at twice that size. A number that the exporter computed from the size, such as a divisor,
 *   stays as it is.
 */
export const freeDim = definePass({
  id: "free-dim",
  title: "Make fixed dimensions dynamic",
  changes: "interface",
  options,
  places: { indivisible: "Every node that the dimension reaches has to follow it, so none can stay behind." },
  actions(model) {
    const [first, ...others] = requiredInputs(model).map(({ type }) => dimsIn(type));
    const isStatic =
      first && first.length > 1 && isFixed(first[0]) && others.every(([size]) => size === undefined || isFixed(size));
    return isStatic ? [{ title: "Make the batch size dynamic", options: { freeDim: { "*[0]": "batch" } } }] : [];
  },
  actionsAt(model, { value }) {
    const input = value?.isInput ? requiredInputs(model).find((each) => each.value === value) : undefined;
    const axis = dimsIn(input?.type).findIndex(isFixed);
    if (!value || axis < 0) return [];
    const help =
      "The input, its axis and a symbol. Join several with commas. A symbol such as `batch` means independent entries.";
    const suggestion = `${value.name}[${axis}]=${axis === 0 ? "batch" : "length"}`;
    return [
      { title: `Make a dimension of ${quoted(value.name)} dynamic`, asks: { option: "freeDim", help, suggestion } },
    ];
  },
  titleFor: (context) => titleOf(context.freeDim),

  async plan(model, request, onProgress) {
    const { model: result } = cloneModel(model);
    free(new Editor(result), request);
    const { runtime, inputs = [] } = request.runs ?? {};
    const runs = { runtime, dims: request.dims, onProgress, skipOptimizedRun: true };
    const generated = await verify(model, result, runs);
    const needsSamples = generated.verdict === "unchecked" && inputs.length > 0;
    const outcome = needsSamples ? await verify(model, result, { ...runs, inputs }) : generated;
    const [{ verdict }, [reason = ""], graphs] = [outcome, outcome.reasons, digestOfGraphs(model)];
    if (verdict === "different") {
      throw new Rejection(`The dimension cannot be made dynamic, as running the result has shown. ${reason}`);
    }
    if (verdict === "unchecked") return { verdict, graphs, report: `Could not check the result by running. ${reason}` };
    const symbols = Object.values(request.freeDim);
    const freed = outcome.runs.filter((label) => symbols.some((symbol) => label.startsWith(`${symbol}=`)));
    const on = needsSamples ? "the samples" : "generated inputs";
    return {
      verdict,
      graphs,
      report: `Checked on ${on}: at the original's sizes, and with ${freed.join(", and with ")}.`,
    };
  },
  planSchema: checkSchema,
  apply(editor, request, plan) {
    const { report } = checkFor(plan, editor.model);
    return { notes: [...free(editor, request), report] };
  },
});
