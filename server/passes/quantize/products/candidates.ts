// Copies of the model in which some layers are quantized.
import { cloneModel } from "../../../ir/clone";
import { Editor } from "../../../ir/editor";
import type { Group } from "../../../ir/group-by";
import type { Model } from "../../../ir/model";
import type { Node } from "../../../ir/node";
import type { Value } from "../../../ir/value";
import type { Reader } from "./layers";
import type { Dialect } from "./plan";
import type { Treated } from "./treated";
import { Writer } from "./write";

export interface Candidate {
  readonly model: Model;
  /** The new nodes of each treated layer, in the same order. */
  readonly added: readonly (readonly Node[])[];
}

export class Candidates {
  /** `keep` has the names that each candidate must still have. */
  constructor(
    readonly model: Model,
    readonly dialect: Dialect,
    private readonly keep: readonly string[],
    private readonly imitatesCpu = false,
  ) {}

  /** `gatesIn` adds a boolean for each layer to the copy, which chooses between the layer and its quantized form. */
  build(all: readonly Treated[], gatesIn?: (editor: Editor) => readonly Value[]): Candidate {
    const { model, nodeFor, valueFor } = cloneModel(this.model);
    const copyOf = (reader: Reader): Reader => ({
      ...reader,
      node: nodeFor(reader.node),
      input: valueFor(reader.input),
    });
    const editor = new Editor(model);
    const gates = gatesIn?.(editor);
    const writer = new Writer(editor, this.dialect, this.keep, this.imitatesCpu);
    const added = all.map((treated, index) => {
      const [first, ...others] = treated.layer.readers;
      const readers: Group<Reader> = [copyOf(first), ...others.map(copyOf)];
      const [products, lookups] = [readers.filter((each) => !each.isLookup), readers.filter((each) => each.isLookup)];
      return writer.write({ ...treated, layer: { ...treated.layer, readers, products, lookups } }, gates?.[index]);
    });
    writer.finish();
    return { model, added };
  }
}
