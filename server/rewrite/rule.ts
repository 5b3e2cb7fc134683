import { required } from "../ir/errors";
import type { Severity } from "../ir/finding";
import type { Graph } from "../ir/graph";
import type { Node } from "../ir/node";
import type { Value } from "../ir/value";
import type { Context } from "./context";
import type { Term } from "./term";

export interface OfferOptions {
  /** Nodes whose work the replacement takes over. The offer is refused unless they can all go. */
  readonly absorbs?: readonly Node[];
  /** The values that the results stand for, if not the root's outputs. None may be computed before the root. */
  readonly replaces?: readonly Value[];
  /** For a rule that changes rounding: the values whose last bits may change, if those are not the replaced ones. */
  readonly rounds?: readonly Value[];
  /** Whether a result may be -0.0 where it was 0.0, which is the same number in other bits. */
  readonly changesZeroSign?: boolean;
  /** Whether the replaced values get `value_info` entries, because no inference sees through the new nodes. */
  readonly declaresResults?: boolean;
  /**
   * Why the offer waits until it is chosen by its finding or by `only`, as a sentence. It saves a node, but would get in
   * the way of a tool that runs after us.
   */
  readonly hinders?: string | undefined;
  /** Whether it means to replace a Q or DQ node, which otherwise stays for the sake of integer kernels. */
  readonly replacesQuantization?: boolean;
  /** A subgraph of the root whose nodes and initializers take its place. */
  readonly hoists?: Graph;
  /**
   * Heavy work that is put off until the offer is carried out. It gives the real results, for which `results` hold
   * placeholders of the same type and shape, or it declines.
   */
  readonly settle?: () => readonly (Term | undefined)[] | undefined;
}

export interface Offer extends OfferOptions {
  readonly kind: "offer";
  readonly title: string;
  /** One for each output of the root. An output that nothing needs may have none. */
  readonly results: readonly (Term | undefined)[];
}

export interface Refusal<Code extends string = string> {
  readonly kind: "refusal";
  readonly code: Code;
  readonly culprit: Node | Value;
  readonly message: string;
  readonly advice?: string | undefined;
}

/** `undefined` means "not my pattern", and is silent. A refusal is a near miss, which the user reads. */
export type Match<Code extends string = string> = Offer | Refusal<Code> | undefined;

export interface Rule<Code extends string = string> {
  /** What `--skip` calls it, and the code of its finding. */
  readonly id: string;
  /** One sentence for the manual, and for a finding with several members. */
  readonly summary: string;
  /** The title of the action that applies the rule everywhere. */
  readonly title: string;
  /** With "rounding", a runtime may compute other last bits for the results, so the rule does not apply before a step. */
  readonly changes: "nothing" | "rounding";
  /**
   * The operators at which it is tried, as `operatorName` spells them. Such a root is well formed and has no
   * attribute that a caller sets. With "any", the rule sees every node and asks `Context.isPlain` itself.
   */
  readonly roots: readonly string[] | "any";
  /** Whether a run of the whole pass leaves it out. */
  readonly mustBeChosen?: boolean;
  /**
   * Whether the user wrote it. Its pattern may then take Q and DQ nodes, and its replacement may have operators that
   * only another runtime knows.
   */
  readonly isCustom?: boolean;
  /** The oldest opset that it suits. The default is 7, which brought NumPy's broadcasting. */
  readonly since?: number;
  /** The operator that it forms. Where the opset lacks that, the rule is tried only to explain, and not to rewrite. */
  readonly forms?: string;
  /** The severity of its finding. The default is `info`. */
  readonly severity?: Severity;
  /** The codes with which it refuses, each with a sentence for the manual. */
  readonly refusals?: Readonly<Record<Code, string>>;
  /** Only reads, and does no heavy work. */
  match(node: Node, context: Context): Match<NoInfer<Code>>;
}

export function defineRule<const Code extends string = never>(rule: Rule<Code>): Rule {
  return rule;
}

/** Each result must equal the value that it replaces, in type, shape and elements. */
export function offer(title: string, results: Term | Offer["results"], options: OfferOptions = {}): Offer {
  return { kind: "offer", title, results: isList(results) ? results : [results], ...options };
}

const isList = (results: Term | Offer["results"]): results is Offer["results"] => Array.isArray(results);

export function refuse<const Code extends string>(
  code: Code,
  culprit: Node | Value,
  message: string,
  advice?: string,
): Refusal<Code> {
  return { kind: "refusal", code, culprit, message, advice };
}

/** An input that the operator requires, which a plain node is sure to have. */
export const inputOf = (node: Node, index = 0): Value => required(node.inputs[index], "A required input");

export const outputOf = (node: Node): Value => required(node.outputs[0], "The first output");
