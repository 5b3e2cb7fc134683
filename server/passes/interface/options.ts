import * as v from "valibot";
import { UserError } from "../../ir/errors";
import { eitherOf, listed, quoted } from "../../ir/wording";
import { type Head, heads, USUAL_K } from "../../rewrite/interface/record";
import { type Declaration, type Option, splitList, text, wholeNumber } from "../options/option";

type Entries<Value> = Readonly<Record<string, Value>>;

/** `v.record` would drop a port that is named like a member of every object, such as `constructor`. */
function entriesSchema<Value>(
  isValue: (json: unknown) => json is Value,
  form: object,
  message: string,
): v.GenericSchema<unknown, Entries<Value>> {
  const areEntries = (json: unknown): json is Entries<Value> =>
    typeof json === "object" && json !== null && !Array.isArray(json) && Object.values(json).every(isValue);
  return v.pipe(v.unknown(), v.metadata({ type: "object", additionalProperties: form }), v.guard(areEntries, message));
}

function withEntry<Value>(earlier: Entries<Value>, name: string, value: Value): Entries<Value> {
  if (Object.hasOwn(earlier, name) && String(earlier[name]) !== String(value)) {
    throw new UserError(
      `${name ? quoted(name) : "The input"} has been given ${quoted(String(earlier[name]))} already.`,
    );
  }
  return { ...earlier, [name]: value };
}

interface PairsDeclaration extends Declaration {
  readonly placeholder: string;
  /** Such as `logits=scores`. */
  readonly example: string;
  /** Throws a `UserError` if the pair is malformed whatever the model is. */
  readonly check?: (name: string, value: string) => unknown;
}

/** Words by name, typed as `a=x,b=y`. */
export function pairs({ example, check, ...declaration }: PairsDeclaration): Option<Entries<string>> {
  const message = `Give ${declaration.placeholder}, as in ${example}.`;
  const read = (typed: string, earlier: Entries<string> = {}): unknown =>
    splitList(typed).reduce((all, item) => {
      const [, name, value] = /^(.+?)\s*=\s*([^=]+)$/.exec(item) ?? [];
      if (name === undefined || value === undefined) throw new UserError(message);
      check?.(name, value);
      return withEntry(all, name, value);
    }, earlier);
  const schema = entriesSchema((json) => typeof json === "string", { type: "string" }, message);
  return {
    ...declaration,
    default: {},
    schema,
    text: { placeholder: declaration.placeholder, isRepeatable: true, read },
  };
}

/** Lists of numbers by input, typed as `image=1,2,3`. Without a name they go under the empty one. */
export function numbersByInput(declaration: Declaration): Option<Entries<readonly number[]>> {
  const message = "Give one number, or one for each channel, as in image=123.7,116.3,103.5.";
  const read = (typed: string, earlier: Entries<readonly number[]> = {}): unknown => {
    const at = typed.lastIndexOf("=");
    const numbers = splitList(typed.slice(at + 1).replace(/^\s*[[(]|[\])]\s*$/g, "")).map(Number);
    return withEntry(earlier, typed.slice(0, Math.max(0, at)).trim(), numbers);
  };
  const areNumbers = (json: unknown): json is readonly number[] =>
    Array.isArray(json) && json.length > 0 && json.every(Number.isFinite);
  const schema = entriesSchema(areNumbers, { type: "array", items: { type: "number" } }, message);
  return { ...declaration, default: {}, schema, text: { placeholder: "input=numbers", isRepeatable: true, read } };
}

export const connect = pairs({
  help: "Which values of the model feed which inputs of the second. Without it, equal names or the only two that fit.",
  placeholder: "output=input",
  example: "hidden=features",
  flag: false,
});

export const rename = pairs({
  help: "New names for inputs and outputs.",
  placeholder: "old=new",
  example: "input.1=image",
  runsPass: true,
});

export const HEAD_CHOICES = `The heads are ${listed(heads.map(quoted), heads.length)}.`;

const head: Option<readonly Head[]> = {
  help: `Heads to put behind an output, one after another: ${eitherOf(heads.map(quoted))}.`,
  runsPass: true,
  default: [],
  schema: v.array(v.picklist(heads, HEAD_CHOICES), HEAD_CHOICES),
  text: {
    placeholder: "heads",
    isRepeatable: true,
    read: (typed, earlier = []) => [...earlier, ...splitList(typed.toLowerCase())],
  },
};

export const headOptions = {
  head,
  headOn: text({
    help: "The output that the heads go behind. Without it, the first that suits them.",
    placeholder: "output",
    default: "",
  }),
  topK: wholeNumber({
    help: `How many entries the head \`top-k\` gives. Without it, ${USUAL_K}.`,
    placeholder: "count",
  }),
};
