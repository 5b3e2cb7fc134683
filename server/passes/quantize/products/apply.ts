import { Spill } from "../../../formats/files/spill";
import type { Editor } from "../../../ir/editor";
import { keyOfNode } from "../../../ir/finding";
import type { Tensor } from "../../../ir/tensor";
import { counted, listed, quoted } from "../../../ir/wording";
import { Decisions } from "../../budget/decisions";
import type { PassResult } from "../../result";
import { prepare } from "../prepare";
import type { QuantizeRequest } from "../scheme";
import { findLayers, type Layer } from "./layers";
import type { Slot } from "./packing";
import type { Dialect, Fit, ProductsPlan } from "./plan";
import { fingerprintOfLayer, layoutIn, suits, treat, type Treated } from "./treated";
import { bitsOf, treatmentWithId } from "./treatments";
import { Writer } from "./write";

export function applyToProducts(editor: Editor, request: QuantizeRequest, plan: ProductsPlan): PassResult {
  const { model } = editor;
  const { dialect } = plan;
  const notes = prepare(editor, request, dialect.leastOpset);
  const decisions = new Decisions(model, request, plan.search);
  const fits = new Map(plan.fits.map((fit) => [fit.key, fit]));
  const [spill, layers] = [new Spill(), findLayers(model, dialect.tiesTables)];
  const [retrained, misfits]: [string[], string[]] = [[], []];

  const all = layers.flatMap((layer) => {
    const { node } = layer.readers[0];
    const levels = new Set(layer.readers.map((reader) => decisions.levelOf(reader.node)));
    const treatment = [...levels].map(treatmentWithId).find(Boolean);
    if (!treatment) return [];
    const fit = fits.get(keyOfNode(model, node));
    const lacksSmoothing = treatment.smooths && !matches(fit?.smoothing, { elementType: "float", dims: [layer.width] });
    if (levels.size > 1 || !suits(layer, treatment) || lacksSmoothing) {
      misfits.push(quoted(node.label));
      return [];
    }
    const isTuned = fit?.tuned?.storage === treatment.storage;
    const isSame = isTuned && fit.tuned?.fingerprint === fingerprintOfLayer(layer);
    if (isTuned && !isSame) retrained.push(quoted(node.label));
    const usable = isSame && hasWholeCodes(layer, fit, dialect) ? fit : { smoothing: fit?.smoothing };
    return treat(layer, treatment, usable, dialect, spill);
  });

  const writer = new Writer(editor, dialect, request.keep);
  for (const treated of all) writer.write(treated);
  writer.finish();

  const result = decisions.result();
  if (misfits.length > 0) notes.push(`The plan does not suit ${listed(misfits)} any more, so nothing changed there.`);
  if (retrained.length > 0) {
    notes.push(
      `The weights of ${listed(retrained)} have changed since the plan was made, so they got their nearest codes. ` +
        "Quantize with samples again to tune and measure them.",
    );
  }
  const isOutdated = result.accuracy.isOutdated || misfits.length + retrained.length > 0;
  return {
    accuracy: { ...result.accuracy, isOutdated },
    notes: [summaryOf(plan, all), ...notes, ...result.notes],
    figures: {
      layers: layers.length,
      quantizedLayers: all.length,
      fourBitLayers: all.filter(({ treatment }) => bitsOf(treatment.form) === 4).length,
    },
  };
}

function matches(tensor: Tensor | undefined, slot: Slot | undefined): boolean {
  return tensor?.elementType === slot?.elementType && tensor?.dims.join() === slot?.dims.join();
}

function hasWholeCodes(layer: Layer, { tuned }: Fit, dialect: Dialect): boolean {
  const treatment = treatmentWithId(tuned?.storage);
  if (!tuned || !treatment) return false;
  return layer.weights.every((weight, index) => {
    const [stored, layout] = [tuned.weights[index], layoutIn(layer, weight, treatment, dialect)];
    return (["codes", "scales", "zeroPoints"] as const).every((part) => matches(stored?.[part], layout[part]));
  });
}

function summaryOf({ scheme }: ProductsPlan, all: readonly Treated[]): string {
  const products = all.reduce((sum, { layer }) => sum + layer.products.length, 0);
  const tables = all.filter(({ layer }) => layer.lookups.length > 0);
  const tied = tables.filter(({ layer }) => layer.products.length > 0).length;
  const parts = [products > 0 && counted(products, "product"), tables.length > 0 && counted(tables.length, "table")];
  const what = listed(parts.filter((part) => part !== false)) || "nothing";
  const sharing = tied > 0 ? ` ${counted(tied, "table shares", "tables share")} one copy with a product.` : "";
  return `Quantized ${what} by the scheme ${quoted(scheme)}.${sharing}`;
}
