import { usualSizes } from "../../analysis/default-sizes";
import { UserError } from "../../ir/errors";
import { ownEntry } from "../../ir/own-entry";
import { quoted } from "../../ir/wording";
import { fixableSymbols, fixDimensions, fixDimensionsTitle } from "../../rewrite/interface/fix-dimensions";
import { recordChange } from "../../rewrite/interface/record";
import { sizes } from "../options/option";
import { sharedOptions } from "../options/shared";
import { definePass } from "../pass";

/**
 * @pass fix-dim
 * Writes a size into the inputs in place of a symbol, as in `--fix-dim batch=1`. A dimension without a name goes by its
 * input and axis, as in `--fix-dim "X[0]=1"`. In contrast, `--dim` only supposes a size for analysis.
 *
 * - Outputs and `value_info` get the sizes that shape inference proves, because exporters reuse a symbol for other
 *   sizes. A declared -1 becomes the inferred size, or else `?`.
 * - A formula in an input's shape follows the symbol. With `batch=3`, `batch + 1` becomes 4, `batch/2` becomes unknown,
 *   and `batch - 5` is an error.
 * - An `If` is replaced with one branch if the sizes decide its condition, or if the other branch would fail at those
 *   sizes. A runtime infers shapes in both branches when it loads a model.
 * - The pass refuses a symbol that no input has, and a size at which an initializer would not fit or a node would fail.
 */
export const fixDim = definePass({
  id: "fix-dim",
  title: "Fix symbolic dimensions",
  changes: "interface",
  options: {
    fixDim: sizes({ help: "Sizes to write into the model, which changes its interface.", runsPass: true }),
    ...sharedOptions("dims"),
  },
  actionsAt(model, { symbols }, { dims }) {
    const fixable = symbols.length === 0 ? [] : fixableSymbols(model).filter((symbol) => symbols.includes(symbol));
    return fixable.flatMap((symbol) => {
      const usual = { [symbol]: ownEntry({ ...usualSizes(model, dims), ...dims }, symbol) ?? 1 };
      const help = `The size that ${quoted(symbol)} is to have.`;
      return [
        { title: fixDimensionsTitle(usual), options: { fixDim: usual }, isWholeModel: true },
        { title: `Fix ${quoted(symbol)} at another size`, asks: { option: "fixDim", prefix: `${symbol}=`, help } },
      ];
    });
  },
  titleFor: (context) => fixDimensionsTitle(context.fixDim),
  apply(editor, { fixDim: inputSizes }) {
    if (Object.keys(inputSizes).length === 0) throw new UserError("Give `fix-dim` its sizes, as in --fix-dim batch=1.");
    const notes = fixDimensions(editor, inputSizes);
    recordChange(editor, { kind: "fix" });
    return { notes, inputSizes };
  },
});
