// The ways to quantize a layer. Each is a level of the search, and its id stands in recipes.
import type { Level } from "../../budget/units";

/**
 * `dynamic` is `MatMulInteger`. `blocks` are `MatMulNBits` and `GatherBlockQuantized`. `standard` is a `DequantizeLinear`
 * before the product. `rows` is a table of int8 with a scale for each row. `folded16` is int16 that the runtime turns into
 * floats when it loads the model, so it takes the time of float and half its bytes.
 */
const forms = {
  dynamic: "int8",
  blocks4: "4-bit weights",
  blocks8: "8-bit weights",
  standard4: "4-bit weights",
  standard8: "8-bit weights",
  rows: "8-bit rows",
  folded16: "16-bit weights",
};
export type Form = keyof typeof forms;

type Care = "smooths" | "rotates" | "scalesTokens";

export interface Treatment extends Level, Readonly<Record<Care, boolean>> {
  readonly form: Form;
  /** Equal for treatments that store the same codes. */
  readonly storage: string;
}

export function treatment(form: Form, wanted: Partial<Record<Care, boolean>> = {}): Treatment {
  const { smooths = false, rotates = false, scalesTokens = false } = wanted;
  const words = [smooths && "smoothed", rotates && "rotated"].filter(Boolean);
  const storage = [form, ...words].join("+");
  const label = `${words.join(", ")} ${forms[form]}${scalesTokens ? " per token" : ""}`.trimStart();
  return { id: storage + (scalesTokens ? "+per-token" : ""), label, form, storage, smooths, rotates, scalesTokens };
}

const isForm = (word: string): word is Form => Object.hasOwn(forms, word);

/** The full precision has no treatment. */
export function treatmentWithId(id: string | undefined): Treatment | undefined {
  const [form = "", ...words] = id?.split("+") ?? [];
  if (!isForm(form)) return undefined;
  const has = (word: string): boolean => words.includes(word);
  return treatment(form, { smooths: has("smoothed"), rotates: has("rotated"), scalesTokens: has("per-token") });
}

export const bitsOf = (form: Form): 4 | 8 | 16 =>
  form === "blocks4" || form === "standard4" ? 4 : form === "folded16" ? 16 : 8;
