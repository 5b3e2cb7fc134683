import { required } from "../../ir/errors";
import { type Node, operatorName } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { quoted } from "../../ir/wording";
import type { Context } from "../../rewrite/context";
import { Drafts, inPlace } from "../../rewrite/drafts";
import type { Offer } from "../../rewrite/rule";
import { isNewOutput, type NewNode, outputsOf, partsOf, type Term } from "../../rewrite/term";
import type { Judge } from "../../targets/judge";
import { type Fix, roundsOtherwise } from "./fix";
import { objectionIn } from "./verdicts";

type Results = Offer["results"];

interface Success {
  readonly results: Results;
  readonly furtherFixes: number;
}

type Outcome = Success | { readonly objection: string };

/** A 1-D MaxPool with unused indices and `ceil_mode` takes three fixes in a row. */
const MAX_FURTHER_FIXES = 3;

/**
 * Puts a replacement before the judge without touching the model. Where a new node is refused in turn, further fixes
 * are worked into the replacement, so that an offer never leaves the model halfway.
 */
export class Trial {
  private readonly drafts: Drafts;
  /** What each input and output of a draft stands for in the final replacement. */
  private readonly finalTerms = new Map<Value, Term | undefined>();

  constructor(
    private readonly judge: Judge,
    private readonly context: Context,
    private readonly fixes: readonly Fix[],
    /** Whether a further fix may change the rounding. */
    private readonly mayRound: boolean,
  ) {
    this.drafts = new Drafts(context.graph);
  }

  /** `replaced` has the value that each result stands for. */
  run(results: Results, replaced: readonly (Value | undefined)[], depth = 0): Outcome {
    let furtherFixes = 0;
    for (const spec of partsOf(results.filter((term) => term !== undefined)).nodes) {
      const draft = this.draftOf(spec);
      const heirs = new Map<Value, Value>();
      results.forEach((term, index) => {
        const [own, value] = [
          term && isNewOutput(term) && term.node === spec && draft.outputs[term.index],
          replaced[index],
        ];
        if (own && value?.isOutput) heirs.set(own, value);
      });
      const returned = inPlace(draft, heirs);
      const verdict = this.judge.assess(draft);
      const objection = objectionIn(returned && verdict.kind !== "free" ? this.judge.examine(returned) : verdict);
      const outcome =
        objection === undefined ? this.asItIs(spec, draft) : this.cured(draft, (returned ?? draft).outputs, depth);
      if (!outcome) {
        const lead = `${this.judge.target.title} would not take the new ${quoted(operatorName(draft))} either.`;
        return { objection: `${lead} ${objection ?? ""}` };
      }
      draft.outputs.forEach((output, index) => output && this.finalTerms.set(output, outcome.results[index]));
      furtherFixes += outcome.furtherFixes;
    }
    return { results: results.map((term) => term && this.finalOf(this.drafts.sourceOf(term))), furtherFixes };
  }

  private asItIs(spec: NewNode, draft: Node): Success {
    const inputs = draft.inputs.map((input) => input && this.finalOf(input));
    return { results: outputsOf({ ...spec, inputs }), furtherFixes: 0 };
  }

  private cured(draft: Node, replaced: Node["outputs"], depth: number): Success | undefined {
    if (depth >= MAX_FURTHER_FIXES) return undefined;
    for (const fix of this.fixes) {
      if (fix.changesNumbers || !fix.roots.includes(operatorName(draft)) || (fix.since ?? 0) > this.context.opset)
        continue;
      const match = fix.match(draft, this.context);
      if (match?.kind !== "offer" || match.absorbs) continue;
      if (!this.mayRound && roundsOtherwise(fix, match)) continue;
      const outcome = this.run(match.results, replaced, depth + 1);
      if ("results" in outcome) return { ...outcome, furtherFixes: outcome.furtherFixes + 1 };
    }
    return undefined;
  }

  private draftOf(spec: NewNode): Node {
    const draft = this.drafts.add(spec);
    draft.inputs.forEach((value, index) => {
      const given = spec.inputs[index];
      if (value && given instanceof Tensor) this.finalTerms.set(value, given);
    });
    return draft;
  }

  private finalOf(source: Value | Tensor): Term {
    if (source instanceof Tensor || !this.finalTerms.has(source)) return source;
    return required(this.finalTerms.get(source), "A result of a further fix");
  }
}
