import type { Attribute } from "../../ir/attribute";
import { rawByteLength } from "../../ir/element-type";
import { UserError } from "../../ir/errors";
import { MemoryContent, type Tensor, type TensorContent, UnavailableContent } from "../../ir/tensor";
import { Output } from "../binary/output";
import { readAttribute } from "../binary/read-attribute";
import { decodeTensor, readTensor } from "../binary/read-tensor";
import { VarintContent } from "../binary/varint-content";
import { Wire } from "../binary/wire";
import { encodeAttribute } from "../binary/write-model";
import { writeTensor } from "../binary/write-tensor";
import { DataFolder } from "../files/data-folder";
import { FileContent } from "../files/file-content";
import type { SourceFile } from "../files/source-file";
import type { ExtrasKind, IdResolver, IdSource } from "../text/references";
import { type Base, type BaseItem, type ItemKind, loadBase } from "./base";
import { MissingData } from "./missing-data";
import { PlaceFinder } from "./place-finder";
import type { Storage } from "./storage";

const noFolder = new DataFolder(undefined, false);
/** Each edit parses the text again, and resolves every id. */
const decodedTensors = new WeakMap<BaseItem, Tensor>();

/** Storage holds what passes make under ids such as `tensor.<digest>`. A base's tag is too short to be such a word. */
function storedTag(kind: ItemKind): string {
  if (kind === "whole tensor") return "tensor";
  return kind === "whole attribute" ? "attribute" : `${kind.replace(" ", "")}fields`;
}

const STORED_TENSOR_PREFIX = `${storedTag("whole tensor")}.`;

/** Whether the id stands for a tensor that an action computed. */
export function isComputedTensor(id: string): boolean {
  return id.startsWith(STORED_TENSOR_PREFIX);
}

class NeedsStoring extends Error {}

/** The ids of one parse of a view: it resolves those in the text, and gives the same ones back when printing. */
export class ViewIds implements IdResolver, IdSource {
  /** Whether some ids lead nowhere because the files behind the text have changed. */
  isOutdated = false;
  /** The data files that the text's ids are to be saved in. */
  readonly locations = new Set<string>();
  private mayStore = true;
  private base: Base | undefined;
  private missingData: MissingData | undefined;
  private baseProblem = "This id needs the `@base` line with which the view began. Undo its removal.";
  private readonly places: PlaceFinder;
  private readonly extrasIds = new Map<Uint8Array, string>();
  private readonly tensorIds = new Map<TensorContent, { id: string; tensor: Tensor }>();
  private readonly storedIds = new Map<TensorContent, { id: string; tensor: Tensor }>();
  private readonly attributeIds = new Map<unknown, string>();

  /** `modelPaths` are where the model may be now, which is not where it was if it has been renamed. */
  constructor(
    private readonly storage: Storage,
    modelPaths: readonly string[],
    private readonly followsLinks: boolean,
  ) {
    this.places = new PlaceFinder(storage, modelPaths);
  }

  useBase(name: string): void {
    try {
      this.base = loadBase(this.storage, name);
      this.missingData = new MissingData(this.storage, name, this.base, this.places, this.followsLinks);
    } catch (error) {
      this.isOutdated = true;
      if (error instanceof UserError) this.baseProblem = error.message;
      throw error;
    }
  }

  extras(id: string, kind: ExtrasKind): Uint8Array {
    const bytes = this.bytesOf(id, kind);
    this.extrasIds.set(bytes, id);
    return bytes;
  }

  attribute(id: string): Attribute {
    const attribute = readAttribute(new Wire(this.bytesOf(id, "whole attribute")), noFolder, () => {
      throw new UserError("This attribute is of an unknown kind, and holds a graph.");
    });
    if (typeof attribute.value === "object") this.attributeIds.set(attribute.value, id);
    return attribute;
  }

  tensor(id: string, location?: string): Tensor {
    if (location !== undefined) this.locations.add(location);
    const stored = this.storedFile(id, "whole tensor");
    const tensor = stored
      ? readTensor(new Wire(stored), noFolder)
      : this.baseTensor(this.baseItem(id, "whole tensor"), location);
    stored?.requireUnchanged();
    this.tensorIds.set(tensor.content, { id, tensor });
    return tensor;
  }

  idOfExtras(extras: Uint8Array, kind: ExtrasKind): string {
    return this.extrasIds.get(extras) ?? this.store(kind, [new MemoryContent(extras)]);
  }

  idOfAttribute(attribute: Attribute): string {
    return (
      this.attributeIds.get(attribute.value) ??
      this.store("whole attribute", [new MemoryContent(encodeAttribute(attribute))])
    );
  }

  idOfTensor(tensor: Tensor): string {
    for (const ids of [this.tensorIds, this.storedIds]) {
      const known = ids.get(tensor.content);
      // A pass may have given the same bytes another shape or type, which the id does not stand for.
      if (known?.tensor.dims === tensor.dims && known.tensor.elementType === tensor.elementType) return known.id;
    }
    const id = this.storeTensor(tensor);
    this.storedIds.set(tensor.content, { id, tensor });
    return id;
  }

  /** What `print` gives, provided that it needs no new id, for which an item would have to be computed and stored. */
  withoutStoring<Result>(print: () => Result): Result | undefined {
    this.mayStore = false;
    try {
      return print();
    } catch (error) {
      if (error instanceof NeedsStoring) return undefined;
      throw error;
    } finally {
      this.mayStore = true;
    }
  }

  /** An id for the same item that needs no base. It throws a `UserError` if the item cannot be had. */
  detach(id: string): string {
    const { kind, bytes } = this.baseItem(id);
    return kind === "whole tensor" ? this.storeTensor(this.tensor(id)) : this.store(kind, [new MemoryContent(bytes)]);
  }

  /** The names under which the data file of this tensor may now be found, if it has been renamed. */
  newLocationsOf(id: string): string[] {
    const item = this.itemOf(id);
    if (!item?.external) return [];
    const place = item.place ?? this.missingData?.pinnedPlaceOf(item);
    return (place ? this.places.newLocationsOf(place) : this.missingData?.newLocationsOf(item)) ?? [];
  }

  /** For after a save, from which on the model's file no longer states the offsets of its once missing data. */
  pinMendedData(): void {
    this.missingData?.pin();
  }

  /** The item of the base that `id` stands for, if it is one. */
  itemOf(id: string): BaseItem | undefined {
    const [tag, index] = id.split(".");
    return tag === this.base?.tag ? this.base?.items[Number(index)] : undefined;
  }

  private storeTensor(tensor: Tensor): string {
    const output = new Output();
    writeTensor(output, tensor, undefined, "");
    return this.store("whole tensor", output.pieces());
  }

  private store(kind: ItemKind, pieces: readonly TensorContent[]): string {
    if (!this.mayStore) throw new NeedsStoring();
    const tag = storedTag(kind);
    return `${tag}.${this.storage.addItem(`${tag}-`, pieces)}`;
  }

  private storedFile(id: string, kind: ItemKind): SourceFile | undefined {
    if (!id.startsWith(`${storedTag(kind)}.`)) return undefined;
    const file = this.storage.find("items", id.replace(".", "-"));
    if (!file)
      throw new UserError(
        "What this id stood for is no longer in Graphwright's storage. Undo the action that made it.",
      );
    return file;
  }

  private bytesOf(id: string, kind: ItemKind): Uint8Array {
    const stored = this.storedFile(id, kind);
    return stored ? stored.read(0, stored.size) : this.baseItem(id, kind).bytes;
  }

  private baseItem(id: string, kind?: ItemKind): BaseItem {
    if (!this.base) throw new UserError(this.baseProblem);
    if (!id.startsWith(`${this.base.tag}.`))
      throw new UserError("This id comes from the view of another model, or of another version of this one.");
    const item = this.itemOf(id);
    if (!item) throw new UserError("The model has no item with this id.");
    if (kind !== undefined && item.kind !== kind)
      throw new UserError(`This id stands for ${describe(item.kind)}, and not for ${describe(kind)}.`);
    return item;
  }

  private baseTensor(item: BaseItem, location: string | undefined): Tensor {
    const { bytes, place, problem, external } = item;
    const tensor = decodedTensors.get(item) ?? decodeTensor(bytes);
    decodedTensors.set(item, tensor);
    const { elementType, elementCount } = tensor;
    const found =
      problem === undefined ? place && this.places.find(place, location) : this.missingData?.find(item, location);
    if (found === undefined) return tensor;
    if (typeof found === "string") {
      this.isOutdated ||= problem === undefined || this.missingData?.isCurrent !== true;
      const content = new UnavailableContent(rawByteLength(elementType, elementCount), found);
      return tensor.with({ content, external: problem === undefined ? undefined : external });
    }
    const { range, isVarints } = found;
    const content = isVarints ? new VarintContent(range, elementType, elementCount) : new FileContent(range);
    return tensor.with({ content, external });
  }
}

function describe(kind: ItemKind): string {
  if (kind === "whole tensor") return "a tensor's data";
  return kind === "whole attribute"
    ? "an attribute's value"
    : `the hidden fields of ${/^[aeiou]/.test(kind) ? "an" : "a"} ${kind}`;
}
