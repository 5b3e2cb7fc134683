// What a pattern demands beyond its structure: opsets, attributes, constants and types.
import { type Dim, formatInferred, sameDim } from "../../analysis/shapes";
import { printType } from "../../formats/text/print-type";
import { attribute, type Attribute } from "../../ir/attribute";
import { tensorOfConstant } from "../../ir/constant-tensor";
import { required } from "../../ir/errors";
import type { LocalFunction } from "../../ir/model";
import { canonicalDomain, type Node, operatorName } from "../../ir/node";
import type { Tensor } from "../../ir/tensor";
import type { DeclaredDim, ValueType } from "../../ir/type";
import type { Value } from "../../ir/value";
import { dependenciesOf } from "../../ir/walk";
import { quoted } from "../../ir/wording";
import { newestOpset, schemaAt, schemaVersions } from "../../ops/schemas";
import type { Context } from "../../rewrite/context";
import { refuse, type Refusal } from "../../rewrite/rule";
import { revisionOf } from "../opset/revisions";
import type { NearMiss } from "./codes";
import type { RuleDefinition } from "./definition";
import { sameAttribute, sameTensor, spellAttribute, spellTensor } from "./literals";
import type { Embedding } from "./structure";

/** Its message is a clause, for the rule's name to go before it. */
type Miss = Refusal<NearMiss> | undefined;

/** The value of each attribute variable. One whose attribute is absent, and has no default, is `undefined`. */
export type Variables = ReadonlyMap<string, Attribute | undefined>;

export function opsetIn({ opsets }: LocalFunction, domain: string): number {
  const entry = opsets.findLast((each) => canonicalDomain(each.domain) === canonicalDomain(domain));
  return required(entry, "the rule's import").version;
}

export class Conditions {
  readonly variables = new Map<string, Attribute | undefined>();
  private readonly sizes = new Map<string, Dim>();

  constructor(
    private readonly rule: RuleDefinition,
    private readonly embedding: Embedding,
    private readonly root: Node,
    private readonly context: Context,
  ) {}

  /** The conditions that do not hold. Finding them out sets the variables. */
  misses(): Refusal<NearMiss>[] {
    const { pattern, replacement } = this.rule;
    const { nodes, values } = this.embedding;
    return [
      ...pattern.body.nodes.map((node) => this.checkOpset(node, pattern)),
      ...Array.from(nodes, ([wanted, node]) => this.checkAttributes(wanted, node)),
      ...Array.from(values, ([wanted, value]) => this.checkConstant(wanted, value) ?? this.checkType(wanted, value)),
      ...replacement.body.nodes.map((node) => this.checkOpset(node, replacement) ?? this.checkNewNode(node)),
      this.checkAcyclic(),
    ].filter((miss) => miss !== undefined);
  }

  /** A node keeps its meaning across the revisions for which a move to a newer opset leaves it as it is. */
  private checkOpset(node: Node, fn: LocalFunction): Miss {
    const { model, graph } = this.context;
    const { opType, domain } = node;
    const own = opsetIn(fn, domain);
    const theirs = model.opset(domain, graph) ?? model.opset(domain) ?? own;
    if (own === theirs || node.is("Constant")) return undefined;
    const [low, high] = [Math.min(own, theirs), Math.max(own, theirs)];
    // The first version is no revision, and the rewrite's guards tell of an operator that the model's opset lacks.
    const revised = schemaVersions(opType, domain)
      .slice(1)
      .find(({ sinceVersion }) => {
        const revision = canonicalDomain(domain) === "" ? revisionOf(opType, sinceVersion) : undefined;
        return low < sinceVersion && sinceVersion <= high && (!revision || revision.up !== undefined);
      });
    if (!revised && high <= (newestOpset(domain) ?? 0)) return undefined;
    const change = revised ? `changed in opset ${revised.sinceVersion}` : "may have changed";
    const message = `${quoted(operatorName(node))} ${change}, and the ${fn.domain} has opset ${own} where the model has ${theirs}`;
    return refuse("rule-opset-differs", this.root, message, `Write the rule for opset ${theirs}.`);
  }

  private checkAttributes(wanted: Node, node: Node): Miss {
    const label = quoted(node.label);
    if (node.hasUnknownAttribute) {
      const advice = "Specialize or inline the function first.";
      return refuse("rule-attribute-differs", node, `an attribute of ${label} is not known here`, advice);
    }
    const schemas = [
      this.context.facts.schemaOf(node),
      schemaAt(node.opType, node.domain, opsetIn(this.rule.pattern, node.domain)),
    ];
    const callee = this.context.model.functionCalledBy(node);
    for (const name of new Set([...wanted.attributes, ...node.attributes].map((each) => each.name))) {
      const fallback = callee
        ? callee.attributeDefaults.find((each) => each.name === name)
        : schemas.map((schema) => schema?.attributes.get(name)?.default).find(Boolean);
      const [expected = fallback, actual = fallback] = [wanted.attribute(name), node.attribute(name)];
      const conflict =
        expected?.kind === "reference"
          ? this.setVariable(expected.value, actual)
          : !sameAttribute(expected, actual) && `the pattern has ${expected ? spellAttribute(expected) : "none"}`;
      if (!conflict) continue;
      const message = `${quoted(name)} of ${label} is ${spellAttribute(actual)}, where ${conflict}`;
      const advice =
        expected?.kind === "reference"
          ? undefined
          : `To take any value, write ${quoted(`${name} = @${name}`)} in the pattern.`;
      return refuse("rule-attribute-differs", node, message, advice);
    }
    return undefined;
  }

  /** Gives a clause if the variable has another value already. */
  private setVariable(name: string, given: Attribute | undefined): string | undefined {
    const value = given ?? this.rule.pattern.attributeDefaults.find((each) => each.name === name);
    if (!this.variables.has(name)) this.variables.set(name, value);
    const earlier = this.variables.get(name);
    return earlier === value || sameAttribute(earlier, value)
      ? undefined
      : `${quoted(`@${name}`)} is ${spellAttribute(earlier)} already`;
  }

  private checkConstant({ producer }: Value, value: Value): Miss {
    const [wanted] = producer?.is("Constant") ? producer.attributes : [];
    const tensor = wanted && this.context.constant(value);
    if (!tensor) return undefined;
    const conflict = this.conflictWith(wanted, tensor);
    const message = conflict && `${quoted(value.name)} is ${spellTensor(tensor)}, where ${conflict}`;
    return message ? refuse("rule-constant-differs", value, message) : undefined;
  }

  private conflictWith(wanted: Attribute, tensor: Tensor): string | undefined {
    if (wanted.kind === "reference") {
      const given = asAttribute(wanted.name, tensor);
      return given ? this.setVariable(wanted.value, given) : `the pattern has a ${quoted(wanted.name)}`;
    }
    const literal = tensorOfConstant(wanted);
    if (literal && sameTensor(literal, tensor)) return undefined;
    return `the pattern has ${literal ? spellTensor(literal) : spellAttribute(wanted)}`;
  }

  private checkType({ declaredType }: Value, value: Value): Miss {
    if (!declaredType || this.hasType(value, declaredType)) return undefined;
    const [actual, wanted] = [formatInferred(this.context.shapes.typeOf(value)), printType(declaredType)];
    const message = `${quoted(value.name)} is ${quoted(actual)}, which is not known to fit the pattern's ${quoted(wanted)}`;
    return refuse("rule-type-differs", value, message);
  }

  private hasType(value: Value, wanted: ValueType): boolean {
    const { context } = this;
    if (wanted.kind !== "tensor") return context.shapes.typeOf(value).kind === wanted.kind;
    const shape = context.shape(value);
    const fits = (dim: DeclaredDim, axis: number): boolean => {
      const actual = shape?.[axis] ?? NaN;
      if (typeof dim !== "string") return dim === undefined || dim === actual;
      const earlier = this.sizes.get(dim);
      this.sizes.set(dim, earlier ?? actual);
      return earlier === undefined || sameDim(earlier, actual);
    };
    const hasShape = !wanted.shape || (wanted.shape.length === shape?.length && wanted.shape.every(fits));
    return context.elementType(value) === wanted.elementType && hasShape;
  }

  /** An older opset may lack an attribute or an input, and a variable may have no value. */
  private checkNewNode(node: Node): Miss {
    const { opType, domain, attributes, inputs } = node;
    const schema = schemaAt(opType, domain, this.context.opsetOf(canonicalDomain(domain)));
    for (const { name, kind, value } of attributes) {
      const isUnset = kind === "reference" && !this.variables.get(value);
      if (isUnset && (node.is("Constant") || schema?.attributes.get(name)?.required)) {
        const advice = "Give the variable a default in the pattern's list of attributes.";
        return refuse(
          "rule-attribute-differs",
          this.root,
          `${quoted(`@${value}`)} is not set, and the replacement needs it`,
          advice,
        );
      }
      if (schema && !isUnset && !node.is("Constant") && !schema.attributes.has(name)) {
        return refuse("rule-opset-differs", this.root, `${quoted(opType)} has no ${quoted(name)} at the model's opset`);
      }
    }
    if (!schema || inputs.findLastIndex(Boolean) < schema.maxInputs) return undefined;
    return refuse("rule-opset-differs", this.root, `${quoted(opType)} takes fewer inputs at the model's opset`);
  }

  /** With one output, every other result is private to the pattern, or else a guard refuses. */
  private checkAcyclic(): Miss {
    const { context, embedding } = this;
    const { inputs, outputs } = this.rule.pattern.body;
    const matched = new Set(embedding.nodes.values());
    const earliest = Math.min(...Array.from(matched, (node) => context.positionOf(node)));
    const upstream = new Set(inputs.flatMap(({ value }) => embedding.values.get(value) ?? []));
    for (const value of upstream) {
      const { producer } = value;
      if (producer && matched.has(producer)) {
        return refuse(
          "rule-makes-cycle",
          value,
          `the pattern computes ${quoted(value.name)}, which its own inputs need`,
        );
      }
      if (outputs.length === 1 || producer?.graph !== context.graph || context.positionOf(producer) < earliest)
        continue;
      for (const source of dependenciesOf(producer)) upstream.add(source);
    }
    return undefined;
  }
}

/** The tensor as the attribute `name` of a `Constant` would spell it, if that can. */
function asAttribute(name: string, tensor: Tensor): Attribute | undefined {
  if (name === "value") return attribute.tensor(name, tensor);
  const isList = name.endsWith("s");
  if (isList ? tensor.dims.length !== 1 : tensor.dims.length !== 0) return undefined;
  if (name.startsWith("value_float") && ["float", "float16", "bfloat16"].includes(tensor.elementType)) {
    const numbers = tensor.numbers() ?? [];
    return isList ? attribute.floats(name, numbers) : attribute.float(name, numbers[0] ?? NaN);
  }
  const integers = name.startsWith("value_int") && tensor.elementType !== "uint64" ? tensor.integers() : undefined;
  return integers && (isList ? attribute.ints(name, integers) : attribute.int(name, integers[0] ?? 0));
}
