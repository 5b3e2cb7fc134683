import { basename, dirname, resolve } from "node:path";
import { MemoryContent, type TensorContent } from "../../ir/tensor";
import { allTensors } from "../../ir/walk";
import { quoted } from "../../ir/wording";
import { SMALL_TENSOR_BYTES } from "../binary/read-tensor";
import { rangeOf, VarintContent } from "../binary/varint-content";
import { FileContent } from "../files/file-content";
import {
  type FileRange,
  type FileStamp,
  isUnchanged,
  SourceFile,
  stampAt,
  versionAt,
  versionKey,
} from "../files/source-file";
import type { Replacement, Transfer } from "../save/save-model";
import { digestOf, markUsed, type Storage } from "./storage";

/** Where a tensor's bytes lie in one version of a file. It is stored as JSON. */
export interface Place {
  readonly path: string;
  readonly stamp: FileStamp;
  /** For a data file; see `SourceFile`. */
  readonly location?: string | undefined;
  readonly tensorBytes: number;
  readonly offset: number;
  readonly length: number;
  readonly isVarints: boolean;
}

/** For one version of a file that a save replaced: the places to which each of its tensors went. */
interface Moves {
  readonly format: 1;
  readonly places: Record<string, readonly Place[] | undefined>;
}

function placeOfRange({ file, offset, length }: FileRange, isVarints: boolean): Place {
  const { path, stamp, location, tensorBytes } = file;
  return { path, stamp, location, tensorBytes, offset, length, isVarints };
}

export function placeOfContent(content: TensorContent): Place | undefined {
  const range = rangeOf(content);
  return range && placeOfRange(range, content instanceof VarintContent);
}

/** Thousands of tensors may share one range, and any of their new places serves. The interim model's come last. */
const MOST_DESTINATIONS = 8;

const rangeKey = ({ offset, length }: Pick<Place, "offset" | "length">): string => `${offset}+${length}`;

/** Lets every id outlive a save: notes where the outgoing files' tensors go, and keeps those that go nowhere. */
export function recordMoves(storage: Storage, { previous, outgoing, transfers }: Replacement): void {
  const destinations = new Map<string, Transfer[]>();
  for (const transfer of transfers) {
    // A small inline tensor is read with the graph, so the next save would not know that it has a place to follow.
    if (!transfer.isExternal && transfer.to.length <= SMALL_TENSOR_BYTES) continue;
    const key = `${versionKey(transfer.from.file.stamp)} ${rangeKey(transfer.from)}`;
    destinations.set(key, [...(destinations.get(key) ?? []).slice(0, MOST_DESTINATIONS - 1), transfer]);
  }

  const records = new Map(outgoing.map(({ stamp }): [string, Moves] => [versionKey(stamp), { format: 1, places: {} }]));
  for (const { content } of allTensors(previous)) {
    const range = rangeOf(content);
    const record = range && records.get(versionKey(range.file.stamp));
    if (!range || !record) continue;
    const isVarints = content instanceof VarintContent;
    const moved = destinations.get(`${versionKey(range.file.stamp)} ${rangeKey(range)}`);
    record.places[rangeKey(range)] = moved?.map(({ to, isExternal }) => placeOfRange(to, isVarints && !isExternal)) ?? [
      placeOfRange(copyToStorage(storage, range), isVarints),
    ];
  }
  for (const [version, record] of records)
    storage.put("moves", version, [new MemoryContent(Buffer.from(JSON.stringify(record)))]);
}

function copyToStorage(storage: Storage, range: FileRange): FileRange {
  const pieces = [new FileContent(range)];
  return { file: storage.add("items", digestOf(pieces, "bytes"), pieces), offset: 0, length: range.length };
}

/** Lets the ids into a model's file outlive that file, for when the editor itself may be about to overwrite it. */
export function keepSpare(storage: Storage, path: string): void {
  const file = SourceFile.open(path);
  storage.add("spares", versionKey(file.stamp), [new FileContent({ file, offset: 0, length: file.size })]);
}

/** Follows places through the saves that moved them. It looks at each file once, so it serves one parse. */
export class PlaceFinder {
  private readonly files = new Map<string, SourceFile | undefined>();
  private readonly moves = new Map<string, Moves | undefined>();

  /** `modelPath` is where the model is now, which is not where it was if it has been renamed. */
  constructor(
    private readonly storage: Storage,
    private readonly modelPath: string | undefined,
  ) {}

  /** Exactly the bytes that the place was made for, or why they are gone. */
  find(first: Place): { range: FileRange; isVarints: boolean } | string {
    const seen = new Set<Place>();
    const pending = [first];
    for (let place = pending.pop(); place; place = pending.pop()) {
      if (seen.has(place)) continue;
      seen.add(place);
      const file = this.fileOf(place);
      if (file) return { range: { file, offset: place.offset, length: place.length }, isVarints: place.isVarints };
      pending.push(...(this.movesOf(place.stamp)?.places[rangeKey(place)] ?? []).toReversed());
    }
    for (const { stamp, offset, length, isVarints } of seen) {
      const file = this.storage.find("spares", versionKey(stamp));
      if (file) return { range: { file, offset, length }, isVarints };
    }
    const fate = stampAt(first.path) ? "has changed on disk" : "has been removed";
    return `${quoted(basename(first.path))} ${fate} since this text was made from it, so its tensors are gone. Revert the file to see it as it is now.`;
  }

  private fileOf(place: Place): SourceFile | undefined {
    const key = `${versionKey(place.stamp)} ${place.path}`;
    if (!this.files.has(key)) this.files.set(key, this.locate(place));
    return this.files.get(key);
  }

  private locate({ path, stamp, location, tensorBytes }: Place): SourceFile | undefined {
    const found = isUnchanged(stamp, stampAt(path)) ? path : this.afterRename(stamp, location);
    if (found === undefined) return undefined;
    if (stamp.modified === undefined) markUsed(found);
    return Object.assign(new SourceFile(found, stamp), { location, tensorBytes });
  }

  private afterRename(stamp: FileStamp, location: string | undefined): string | undefined {
    if (this.modelPath === undefined) return undefined;
    const path = location === undefined ? this.modelPath : resolve(dirname(this.modelPath), location);
    return versionAt(path) === versionKey(stamp) ? path : undefined;
  }

  private movesOf(stamp: FileStamp): Moves | undefined {
    const version = versionKey(stamp);
    if (!this.moves.has(version)) {
      const json = this.storage.read("moves", version);
      this.moves.set(version, json && (JSON.parse(json.toString()) as Moves));
    }
    return this.moves.get(version);
  }
}
