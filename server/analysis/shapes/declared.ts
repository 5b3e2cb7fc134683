import type { Model } from "../../ir/model";
import { ownEntry } from "../../ir/own-entry";
import { Tensor } from "../../ir/tensor";
import type { DeclaredDim, ValueType } from "../../ir/type";
import type { Value } from "../../ir/value";
import { clearer } from "../../ops/shapes/agreement";
import { at } from "../../ops/shapes/call";
import { type Inferred, type InferredType, NOTHING_KNOWN, tensorOf, typeOfDeclared } from "../../ops/shapes/types";
import { axisSymbol, type Dim, doubtOf, symbol, UNKNOWN } from "../../ops/symbolic/dim";
import { isOverridable } from "../literals";
import { isUnnamed, withPlacedSizes } from "../unnamed-dims";
import type { Memo } from "./memo";

function shapeOf(type: ValueType | undefined): readonly DeclaredDim[] {
  if (type?.kind === "optional") return shapeOf(type.element);
  return (type && "shape" in type ? type.shape : undefined) ?? [];
}

const nameOf = (dim: DeclaredDim): string | undefined => (typeof dim === "string" && !isUnnamed(dim) ? dim : undefined);

const isSize = (dim: DeclaredDim): dim is number => typeof dim === "number" && Number.isSafeInteger(dim) && dim >= 0;

/** Whether an input of the model has an axis whose size its declaration leaves open. */
export const hasOpenInputs = ({ graph }: Model): boolean =>
  graph.inputs.some(({ type }) => !shapeOf(type).every(isSize));

/** What the model itself says: its inputs' types, its initializers, and the types declared after unknown operators. */
export class Declared {
  /** Only the main graph's inputs give a symbol a meaning. */
  readonly names: ReadonlySet<string>;
  private readonly inputTypes = new Map<Value, { readonly type: ValueType | undefined; readonly position: number }>();

  constructor(
    private readonly model: Model,
    private readonly sizes: Readonly<Record<string, number>>,
    private readonly isTypical: boolean,
    private readonly memo: Memo,
  ) {
    const { inputs } = model.graph;
    this.names = new Set(inputs.flatMap(({ type }) => shapeOf(type).flatMap((dim) => nameOf(dim) ?? [])));
    inputs.forEach((input, position) => {
      const type = withPlacedSizes(input, sizes);
      this.inputTypes.set(input.value, { type: type === input.type ? undefined : type, position });
    });
  }

  /** A runtime checks the sizes that an input declares, and no others. */
  typeOf(value: Value): InferredType {
    const input = this.inputTypes.get(value);
    const type = input?.type ?? value.declaredType;
    // The items of a sequence share a declaration, and still differ in size.
    const isCollection = (type?.kind === "optional" ? type.element : type)?.kind === "seq" || type?.kind === "map";
    const hasSymbols = !isCollection && value.graph.root === this.model.graph;
    return typeOfDeclared(type, (dim, axis) => {
      if (!this.isTypical && (!value.isInput || isCollection)) return UNKNOWN;
      if (isSize(dim)) return dim;
      return hasSymbols ? this.open(nameOf(dim), input && `${input.position}.${axis}`) : UNKNOWN;
    });
  }

  /** `inferred`, with the declared type wherever it is silent. This is for values that follow an unknown operator. */
  completing(value: Value, inferred: Inferred): Inferred {
    const [{ type }, declared] = [inferred, this.typeOf(value)];
    if (type.kind === "unspecified") return { ...inferred, type: declared };
    if (!("shape" in type && "shape" in declared)) return inferred;
    const given = declared.shape?.length === type.shape?.length ? declared.shape : undefined;
    const shape = type.shape?.map((dim, axis) =>
      doubtOf(dim) === "unknown" ? clearer(dim, at(given ?? [], axis)) : dim,
    );
    const elementType = type.elementType === "undefined" ? declared.elementType : type.elementType;
    return { ...inferred, type: { kind: type.kind, elementType, shape: shape ?? declared.shape } };
  }

  /** For a value that no node computes, and that no caller of a subgraph or function has bound. */
  source(value: Value): Inferred {
    const { initializer } = value;
    if (!initializer || isOverridable(this.model, value)) {
      return value.isInput && value.graph === this.model.graph
        ? { type: this.typeOf(value), isFromData: true }
        : NOTHING_KNOWN;
    }
    if (initializer instanceof Tensor) return this.memo.ofTensor(initializer);
    return { type: tensorOf(initializer.values.elementType, initializer.dims), isFromData: false };
  }

  /** `place` identifies an axis of an input of the model. */
  private open(name: string | undefined, place: string | undefined): Dim {
    if (name !== undefined && this.names.has(name)) {
      const size = ownEntry(this.sizes, name);
      if (isSize(size)) return size;
      if (this.isTypical) return symbol(name, 1);
    }
    return place === undefined ? UNKNOWN : axisSymbol(name, place, Number(this.isTypical));
  }
}
