import type { Graph } from "./graph";
import type { LocalFunction, Model } from "./model";
import { type Node, operatorName } from "./node";
import type { Declaration, Value } from "./value";

export const severities = ["error", "warning", "info", "hint"] as const;
export type Severity = (typeof severities)[number];

export const isAtLeast = (severity: Severity, least: Severity): boolean =>
  severities.indexOf(severity) <= severities.indexOf(least);

/** What a finding points at, down to the token. */
export type Subject =
  | { readonly kind: "node"; readonly node: Node }
  | { readonly kind: "input" | "output"; readonly node: Node; readonly index: number }
  | { readonly kind: "attribute"; readonly node: Node; readonly name: string }
  /** The place where the value is defined. */
  | { readonly kind: "value"; readonly value: Value }
  | { readonly kind: "declaration"; readonly declaration: Declaration }
  | { readonly kind: "function"; readonly fn: LocalFunction }
  | { readonly kind: "model" };

export const atNode = (node: Node): Subject => ({ kind: "node", node });
export const atValue = (value: Value): Subject => ({ kind: "value", value });

export function nodeOf(subject: Subject): Node | undefined {
  if (subject.kind === "value") return subject.value.producer;
  return "node" in subject ? subject.node : undefined;
}

export function valueOf(subject: Subject): Value | undefined {
  if (subject.kind === "input" || subject.kind === "output") return subject.node[`${subject.kind}s`][subject.index];
  if (subject.kind === "declaration") return subject.declaration.value;
  return subject.kind === "value" ? subject.value : undefined;
}

/** What an action saves. A negative number is a cost. */
export interface Gain {
  readonly nodes?: number;
  readonly initializers?: number;
  readonly bytes?: number;
  readonly memory?: number;
}

/** A figure by which to rank gains. A node is taken to be worth about as much as a small weight. */
export const worthOf = (gain?: Gain): number => (gain?.bytes ?? 0) + 1000 * (gain?.nodes ?? 0);

type Ranked = Pick<Finding, "severity" | "action">;

export function bySeverity(a: Pick<Finding, "severity">, b: Pick<Finding, "severity">): number {
  return severities.indexOf(a.severity) - severities.indexOf(b.severity);
}

/** The gravest first, and of one severity those with the largest gain. */
export function byImportance(a: Ranked, b: Ranked): number {
  return bySeverity(a, b) || worthOf(b.action?.gain) - worthOf(a.action?.gain);
}

/** The nodes, and the constants' tensors, whose removal a gain counts. */
export interface Removed {
  readonly nodes: readonly Node[];
  readonly tensors: readonly Value[];
}

export interface Action {
  readonly title: string;
  readonly gain?: Gain;
  /** Such an action is carried out only when it is chosen by its key, and its title says what changes. */
  readonly changesInterface?: boolean;
  /** Whether it is an approximation, though its pass as a whole is none. Its title says so. */
  readonly changesNumbers?: boolean;
  /** A run of the whole pass leaves such an action out, though it keeps the interface. */
  readonly mustBeChosen?: boolean;
}

/** An offer for one member of a group alone. Its key goes into a selection as it stands. */
export interface MemberAction extends Action {
  readonly key: string;
  readonly message: string;
}

export interface FindingDetails {
  /** Finds the finding again in a copy of the model, together with the code. See `keyOfValue` and `keyOfNode`. */
  readonly key: string;
  /**
   * The headline, which names the culprit and the limit that it breaks. It alone goes into the Problems panel. Like all
   * of a finding's texts it is plain, with names between backticks as `quoted` puts them.
   */
  readonly message: string;
  /** Further facts, a sentence or two each. */
  readonly notes?: readonly string[];
  /** A sentence that says what following the advice gains, where `action` has no figure for it. */
  readonly gain?: string;
  /** The flags with which `graphwright optimize` follows the advice, each word apart and without quotes. */
  readonly flags?: readonly string[];
  /** Whether the fix of an earlier finding cures all of this one too. */
  readonly sharesFix?: boolean;
  /** What is at issue: one thing, or the members of a group. The first carries the entry in the Problems panel. */
  readonly subjects: readonly Subject[];
  /** Things that explain the finding without being at fault. */
  readonly related?: readonly { readonly subject: Subject; readonly note: string }[];
  /** What the user could do about a refusal or a fault. */
  readonly advice?: string;
  /**
   * The action of an offer. For a refusal or a fault it is the remedy, which is carried out only when the user chooses
   * it.
   */
  readonly action?: Action;
  /** With this, a report can count a saving once that several offers share. */
  readonly removes?: Removed;
  /**
   * One for each subject, in the same order, where the members can also be taken up one at a time. They may be made
   * anew each time that they are listed, so list them before the model changes.
   */
  readonly memberActions?: Iterable<MemberAction>;
  /** For a refusal of several subjects: each one's own message, in the same order. */
  readonly memberMessages?: readonly string[];
  /** Overrides the code's usual severity. */
  readonly severity?: Severity;
}

/** An offer to change the model, a refusal to, or a fault in it. Every front end renders these same records. */
export interface Finding extends FindingDetails {
  readonly kind: "offer" | "refusal" | "fault";
  /** A pass's name, or `validity`. */
  readonly source: string;
  readonly code: string;
  readonly severity: Severity;
}

export interface CodeEntry extends Pick<Finding, "kind" | "severity"> {
  /** One sentence for the manual's list of codes. */
  readonly summary: string;
  /** For `graphwright explain`: how it usually comes about, and what to do. */
  readonly help?: string;
  /** For an offer about a function: the title of the code lens above that function which previews it. */
  readonly lens?: string;
}

/** The codes that one source can report. Scripts depend on them, so a code is never renamed. */
export class CodeTable<Code extends string = string> {
  constructor(
    readonly source: string,
    readonly entries: Readonly<Record<Code, CodeEntry>>,
  ) {}

  /** The key that `finding` gives for these arguments, for `apply` to look up in a selection. */
  key(code: Code, key: string): string {
    return `${code} ${key}`;
  }

  finding(code: Code, details: FindingDetails): Finding {
    const { kind, severity } = this.entries[code];
    const key = this.key(code, details.key);
    return { ...details, kind, source: this.source, code, severity: details.severity ?? severity, key };
  }
}

/** Which of a pass's work is wanted: every offer that keeps the interface or else some findings, but for some places. */
export class Selection {
  static readonly all = new Selection();
  /** The keys of the chosen findings. Absent for every offer. */
  readonly findings: ReadonlySet<string> | undefined;
  /** Nodes by `keyOfNode`, parameters by `keyOfValue` and partitions by `keyOfPart`, which stay as they are. */
  readonly except: ReadonlySet<string>;

  constructor(findings?: Iterable<string>, except: Iterable<string> = []) {
    this.findings = findings && new Set(findings);
    this.except = new Set(except);
  }

  /** Whether the offer with this key is taken up. */
  includes(key: string): boolean {
    return this.findings?.has(key) ?? true;
  }

  /** Whether the finding was chosen by its key, as a remedy or a change of interface has to be. */
  names(key: string): boolean {
    return this.findings?.has(key) ?? false;
  }
}

function keyOfGraph(model: Model, graph: Graph): string {
  const { owner, parent } = graph;
  if (owner) return `${keyOfNode(model, owner)}[${owner.subgraphs.indexOf(graph)}]`;
  const fn = model.functionOf(graph);
  return `${fn ? operatorName(fn) : ""}${parent ? `[${graph.name}]` : ""}`;
}

export function keyOfValue(model: Model, value: Value): string {
  return `${keyOfGraph(model, value.graph)}/${value.name}`;
}

/**
 * Identifies a node across copies of the model by its first output, because node names are optional and need not be
 * unique.
 */
export function keyOfNode(model: Model, node: Node): string {
  const output = node.outputs.find((candidate) => candidate !== undefined);
  return `${keyOfGraph(model, node.graph)}/${output?.name ?? node.label}`;
}
