import { type ElementType, elementTypeOfCode } from "../../ir/element-type";
import { MAX_NESTING } from "../../ir/graph-builder";
import type { DeclaredDim, TensorType, ValueType } from "../../ir/type";
import { DimTag, MapTypeTag, OpaqueTypeTag, ShapeTag, TensorTypeTag, TypeTag, WrapperTypeTag } from "./tags";
import type { Wire } from "./wire";

const unspecified: ValueType = { kind: "unspecified" };

export function readType(wire: Wire): ValueType {
  const start = wire.position;
  const reader = new TypeReader(wire);
  const type = reader.type(0);
  return reader.skippedAny ? { ...type, original: wire.copy(start, wire.position) } : type;
}

class TypeReader {
  skippedAny = false;

  constructor(private readonly wire: Wire) {}

  type(depth: number): ValueType {
    const { wire } = this;
    if (depth > MAX_NESTING) throw wire.malformed(`nests types more than ${MAX_NESTING} deep`);
    let type = unspecified;
    while (wire.more()) {
      const tag = wire.tag();
      if (tag === TypeTag.tensor) type = wire.message(() => this.tensor("tensor"));
      else if (tag === TypeTag.sparse_tensor) type = wire.message(() => this.tensor("sparse_tensor"));
      else if (tag === TypeTag.seq) type = wire.message(() => this.wrapper("seq", depth));
      else if (tag === TypeTag.optional) type = wire.message(() => this.wrapper("optional", depth));
      else if (tag === TypeTag.map) type = wire.message(() => this.map(depth));
      else if (tag === TypeTag.opaque) type = wire.message(() => this.opaque());
      else this.skip(tag);
    }
    return type;
  }

  private tensor(kind: TensorType["kind"]): TensorType {
    const { wire } = this;
    let elementType: ElementType = "undefined";
    let shape: DeclaredDim[] | undefined;
    while (wire.more()) {
      const tag = wire.tag();
      if (tag === TensorTypeTag.elementType) elementType = elementTypeOfCode(wire.uint32());
      else if (tag === TensorTypeTag.shape) shape = wire.message(() => this.shape());
      else this.skip(tag);
    }
    return { kind, elementType, shape };
  }

  private shape(): DeclaredDim[] {
    const { wire } = this;
    const dims: DeclaredDim[] = [];
    while (wire.more()) {
      const tag = wire.tag();
      if (tag === ShapeTag.dim) dims.push(wire.message(() => this.dim()));
      else this.skip(tag);
    }
    return dims.slice();
  }

  private dim(): DeclaredDim {
    const { wire } = this;
    let dim: DeclaredDim;
    while (wire.more()) {
      const tag = wire.tag();
      if (tag === DimTag.size) dim = wire.integer();
      else if (tag === DimTag.symbol) dim = wire.word();
      else this.skip(tag);
    }
    if (typeof dim !== "number" || Number.isSafeInteger(dim)) return dim;
    // No tensor is that large: it stands for "any size". The original keeps the exact number.
    this.skippedAny = true;
    return undefined;
  }

  private wrapper(kind: "seq" | "optional", depth: number): ValueType {
    const { wire } = this;
    let element = unspecified;
    while (wire.more()) {
      const tag = wire.tag();
      if (tag === WrapperTypeTag.element) element = wire.message(() => this.type(depth + 1));
      else this.skip(tag);
    }
    return { kind, element };
  }

  private map(depth: number): ValueType {
    const { wire } = this;
    let key: ElementType = "undefined";
    let element = unspecified;
    while (wire.more()) {
      const tag = wire.tag();
      if (tag === MapTypeTag.key) key = elementTypeOfCode(wire.uint32());
      else if (tag === MapTypeTag.element) element = wire.message(() => this.type(depth + 1));
      else this.skip(tag);
    }
    return { kind: "map", key, element };
  }

  private opaque(): ValueType {
    const { wire } = this;
    let [domain, name] = ["", ""];
    while (wire.more()) {
      const tag = wire.tag();
      if (tag === OpaqueTypeTag.domain) domain = wire.string();
      else if (tag === OpaqueTypeTag.name) name = wire.string();
      else this.skip(tag);
    }
    return { kind: "opaque", domain, name };
  }

  private skip(tag: number): void {
    // An empty denotation says nothing.
    if (this.wire.skip(tag) < this.wire.position) this.skippedAny = true;
  }
}
