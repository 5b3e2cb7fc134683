import type { Model } from "../../ir/model";
import { ownEntry } from "../../ir/own-entry";
import { Tensor } from "../../ir/tensor";
import type { DeclaredDim, ValueType } from "../../ir/type";
import type { Value } from "../../ir/value";
import { clearer } from "../../ops/shapes/agreement";
import { at } from "../../ops/shapes/call";
import { inferredOfTensor } from "../../ops/shapes/constants";
import { type Inferred, type InferredType, NOTHING_KNOWN, tensorOf, typeOfDeclared } from "../../ops/shapes/types";
import { type Dim, doubtOf, symbol, UNKNOWN } from "../../ops/symbolic/dim";
import { isOverridable } from "../literals";
import { isUnnamed, withPlacedSizes } from "../unnamed-dims";

function symbolsIn(type: ValueType | undefined): string[] {
  if (type?.kind === "optional") return symbolsIn(type.element);
  const shape = type && "shape" in type ? type.shape : undefined;
  return shape?.filter((dim) => typeof dim === "string").filter((name) => !isUnnamed(name)) ?? [];
}

/** What the model itself says: its inputs' types, its initializers, and the types declared after unknown operators. */
export class Declared {
  /** Only the main graph's inputs give a symbol a meaning. */
  private readonly symbols = new Map<string, Dim>();
  /** The inputs whose unnamed dimensions were given sizes. */
  private readonly sizedTypes = new Map<Value, ValueType>();

  constructor(
    private readonly model: Model,
    sizes: Readonly<Record<string, number>>,
  ) {
    for (const name of model.graph.inputs.flatMap(({ type }) => symbolsIn(type))) {
      const size = ownEntry(sizes, name);
      this.symbols.set(name, size !== undefined && Number.isSafeInteger(size) && size >= 0 ? size : symbol(name));
    }
    for (const input of model.graph.inputs) {
      const type = withPlacedSizes(input, sizes);
      if (type && type !== input.type) this.sizedTypes.set(input.value, type);
    }
  }

  typeOf(value: Value): InferredType {
    const type = this.sizedTypes.get(value) ?? value.declaredType;
    // The items of a sequence share a declaration, and still differ in size.
    const isCollection = (type?.kind === "optional" ? type.element : type)?.kind === "seq" || type?.kind === "map";
    const hasSymbols = !isCollection && value.graph.root === this.model.graph;
    return typeOfDeclared(type, (dim) => (typeof dim === "string" && !hasSymbols ? UNKNOWN : this.dim(dim)));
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
    if (initializer instanceof Tensor) return inferredOfTensor(initializer);
    return { type: tensorOf(initializer.values.elementType, initializer.dims), isFromData: false };
  }

  private dim(dim: DeclaredDim): Dim {
    if (typeof dim === "string") return this.symbols.get(dim) ?? UNKNOWN;
    return dim !== undefined && Number.isSafeInteger(dim) && dim >= 0 ? dim : UNKNOWN;
  }
}
