import { usualSizes } from "../../analysis/default-sizes";
import { UserError } from "../../ir/errors";
import { ownEntry } from "../../ir/own-entry";
import { quoted } from "../../ir/wording";
import { fixableSymbols, fixDimensions, fixDimensionsTitle } from "../../rewrite/interface/fix-dimensions";
import { recordChange } from "../../rewrite/interface/record";
import { sizes } from "../options/option";
import { sharedOptions } from "../options/shared";
import { definePass } from "../pass";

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
