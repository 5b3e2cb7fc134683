import type { Attribute } from "../ir/attribute";
import { canonicalDomain, operatorName } from "../ir/node";
import { Tensor } from "../ir/tensor";
import { Value } from "../ir/value";

/** A node that a rewrite would add. */
export interface NewNode {
  readonly opType: string;
  /** Empty for the standard domain. */
  readonly domain: string;
  /** The version at which to import another domain, if the model does not import it yet. */
  readonly opset?: number;
  readonly inputs: readonly (Term | undefined)[];
  readonly attributes: readonly Attribute[];
  readonly outputCount: number;
  /** The optional outputs before the last one that the node does not give. */
  readonly omitted?: readonly number[];
}

export interface NewOutput {
  readonly node: NewNode;
  readonly index: number;
}

/** A replacement, as plain data: a value of the model, a new constant, or a result of a new node. */
export type Term = Value | Tensor | NewOutput;

export const isNewOutput = (term: Term): term is NewOutput => !(term instanceof Value || term instanceof Tensor);

export function outputsOf(node: NewNode): NewOutput[] {
  return Array.from({ length: node.outputCount }, (_, index) => ({ node, index }));
}

/** The result of a new node of a standard operator. A term that is used twice is computed once. */
export function op(opType: string, inputs: NewNode["inputs"], ...attributes: readonly Attribute[]): NewOutput {
  return { node: { opType, domain: "", inputs, attributes, outputCount: 1 }, index: 0 };
}

/** Like `op`, for an operator of another domain, such as `com.microsoft`. The commit imports the domain. */
export function opIn(
  domain: string,
  opType: string,
  inputs: NewNode["inputs"],
  ...attributes: readonly Attribute[]
): NewOutput {
  return { node: { opType, domain: canonicalDomain(domain), inputs, attributes, outputCount: 1 }, index: 0 };
}

/** The results of a new node of a standard operator that has several. */
export function opWithOutputs(
  outputCount: number,
  opType: string,
  inputs: NewNode["inputs"],
  ...attributes: readonly Attribute[]
): NewOutput[] {
  return outputsOf({ opType, domain: "", inputs, attributes, outputCount });
}

export const nameOfNew = ({ opType, domain }: NewNode): string => operatorName({ opType, domain, overload: "" });

export const int64s = (values: readonly (number | bigint)[]): Tensor => Tensor.ofInt64([values.length], values);

/** All that some terms are made of, each once. */
export interface Parts {
  /** Each comes after those that it reads. */
  readonly nodes: readonly NewNode[];
  readonly tensors: ReadonlySet<Tensor>;
  readonly values: ReadonlySet<Value>;
}

export function partsOf(terms: readonly Term[]): Parts {
  const nodes = new Set<NewNode>();
  const tensors = new Set<Tensor>();
  const values = new Set<Value>();
  const entered = new Set<NewNode>();
  const pending = terms.toReversed();
  for (let term = pending.pop(); term; term = pending.pop()) {
    if (term instanceof Value) values.add(term);
    else if (term instanceof Tensor) tensors.add(term);
    else if (entered.has(term.node)) nodes.add(term.node);
    else {
      entered.add(term.node);
      pending.push(term);
      for (const input of term.node.inputs.toReversed()) if (input) pending.push(input);
    }
  }
  return { nodes: [...nodes], tensors, values };
}
