// Random nests of functions, each with its meaning, worked out by lexical scoping and independently of the passes.
import { modelWith } from "./support";

type Step = (state: number) => number;

interface Frame {
  readonly values: Map<string, number>;
  readonly slope: number | undefined;
  readonly body: Step | undefined;
}

interface Code {
  readonly text: string;
  readonly result: string;
  readonly run: (frame: Frame) => number;
}

interface Callee {
  readonly text: string;
  readonly hasDefaultBody: boolean;
  readonly run: (pick: number, v: number, slope: number | undefined, body: Step | undefined) => number;
}

/** Every function numbers its names from 0, so that they clash with those of its callers and their arguments. */
interface Scope {
  readonly isFunction: boolean;
  readonly fresh: () => string;
}

class Generator {
  readonly callees: Callee[] = [];

  constructor(private state: number) {}

  below(limit: number) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return (this.state >>> 8) % limit;
  }

  addFunction() {
    const scope = newScope(true);
    const defaultSlope = [undefined, 0.25][this.below(2)];
    const hasDefaultBody = this.below(3) === 0;
    const fallback = `body: graph = d (int64 di, bool dc, float[2] ds) => (bool dm, float[2] dn) { dm = Identity (dc)\n dn = Add (ds, ds) }`;
    const code = this.block(scope, ["v"], 2);
    this.callees.push({
      hasDefaultBody,
      text: `F${this.callees.length} <${defaultSlope ? "k: float = 0.25" : "k"}, ${hasDefaultBody ? fallback : "body"}> (pick, n, v) => (${code.result}) { ${code.text} }`,
      run: (pick, v, slope = defaultSlope, body = (state) => 2 * state) =>
        code.run({ values: new Map(Object.entries({ pick, v })), slope, body }),
    });
  }

  block(scope: Scope, outer: readonly string[], depth: number): Code {
    const visible = [...outer];
    const parts = Array.from({ length: 1 + this.below(3) }, () => {
      const part = this.statement(scope, visible, depth);
      visible.push(part.result);
      return part;
    });
    const result = visible.at(-1)!;
    return {
      result,
      text: parts.map(({ text }) => text).join("\n"),
      run(frame) {
        const inner = { ...frame, values: new Map(frame.values) };
        for (const part of parts) inner.values.set(part.result, part.run(inner));
        return inner.values.get(result)!;
      },
    };
  }

  private statement(scope: Scope, visible: readonly string[], depth: number): Code {
    const [a, b, result] = [visible.at(-1)!, visible[this.below(visible.length)]!, scope.fresh()];
    const code = (text: string, run: (input: number, frame: Frame) => number): Code => ({
      result,
      text: `${result} = ${text}`,
      run: (frame) => run(frame.values.get(a)!, frame),
    });
    const kind = this.below(8);
    if (kind < 3 && depth > 0 && this.callees.length > 0) return code(...this.call(scope, visible, depth));
    if (kind === 3 && depth > 0) {
      const [yes, no] = [this.block(scope, visible, depth - 1), this.block(scope, visible, depth - 1)];
      const branch = ({ text, result }: Code) => `g () => (float[2] ${result}) { ${text} }`;
      return code(`If (pick) <then_branch = ${branch(yes)}, else_branch = ${branch(no)}>`, (_, frame) =>
        (frame.values.get("pick") ? yes : no).run(frame),
      );
    }
    if (kind === 4 && scope.isFunction) {
      return code(`Loop (n, "", ${a}) <body: graph = @body>`, (input, { body }) => body!(body!(input)));
    }
    if (kind === 5 && scope.isFunction) {
      return code(`LeakyRelu <alpha: float = @k> (${a})`, (input, { slope = 0.01 }) =>
        input < 0 ? slope * input : input,
      );
    }
    if (kind === 6) return code(`Neg (${a})`, (input) => -input);
    return code(`Add (${a}, ${b})`, (input, { values }) => input + values.get(b)!);
  }

  private call(scope: Scope, visible: readonly string[], depth: number) {
    const index = this.below(this.callees.length);
    const callee = this.callees[index]!;
    const slopeKind = this.below(scope.isFunction ? 3 : 2);
    const attributes = [[], ["k = 0.5"], ["k: float = @k"]][slopeKind]!;
    let bodyIn = (frame: Frame): Step | undefined => frame.body;
    if (callee.hasDefaultBody && this.below(2) === 0) bodyIn = () => undefined;
    else if (scope.isFunction && this.below(2) === 0) attributes.push("body: graph = @body");
    else {
      const [count, go, state, more] = [scope.fresh(), scope.fresh(), scope.fresh(), scope.fresh()];
      const { text, result, run } = this.block(scope, [...visible, state], depth - 1);
      attributes.push(
        `body = g (int64 ${count}, bool ${go}, float[2] ${state}) => (bool ${more}, float[2] ${result}) { ${more} = Identity (${go})\n ${text} }`,
      );
      bodyIn = (frame) => (value) => run({ ...frame, values: new Map(frame.values).set(state, value) });
    }
    const pick = scope.isFunction ? "pick" : ["pick", "yes", "no"][this.below(3)]!;
    const text = `l.F${index} ${attributes.length > 0 ? `<${attributes.join(", ")}>` : ""} (${pick}, n, ${visible.at(-1)})`;
    const run = (input: number, frame: Frame) =>
      callee.run(frame.values.get(pick)!, input, [undefined, 0.5, frame.slope][slopeKind], bodyIn(frame));
    return [text, run] as const;
  }
}

function newScope(isFunction: boolean): Scope {
  let count = 0;
  return { isFunction, fresh: () => `t${count++}` };
}

/** A model, and its `y` for `x = [1, -2]`. `pick` is true there, but only the run can tell. */
export function randomNest(seed: number) {
  const generator = new Generator(seed);
  for (let count = 0; count < 3; count++) generator.addFunction();
  const { text, result, run } = generator.block(newScope(false), ["x"], 2);
  const body = `<bool yes = {1}, bool no = {0}, int64 n = {2}> {
    top = ReduceMax <keepdims = 0> (x)
    pick = Cast <to = 9> (top)
    ${text}
    y = Identity (${result}) }`;
  const meaning = (x: number) =>
    run({ values: new Map(Object.entries({ x, pick: 1, yes: 1, no: 0 })), slope: undefined, body: undefined });
  return {
    text: modelWith(body, ...generator.callees.map((callee) => callee.text)),
    x: [1, -2],
    y: [1, -2].map(meaning),
  };
}
