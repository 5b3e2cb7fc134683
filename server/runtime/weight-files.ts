// The native runtime maps weights from the files that hold them, so a staged model only has to say where they lie.
import { appendFileSync, mkdirSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse, relative } from "node:path";
import { FileContent } from "../formats/files/file-content";
import { explained } from "../formats/files/file-errors";
import { removeAbandoned, removeTemporary, temporaryPathFor } from "../formats/files/replace";
import type { SourceFile } from "../formats/files/source-file";
import type { TensorContent } from "../ir/tensor";

const ALIGNMENT = 64;
const COPIES = "weights";

/** A tensor's `external_data`. The location is relative to `WeightFiles.root`. */
export type Place = Record<"location" | "offset" | "length", string>;

/** The files of one runner's process: the weights' own, and a temporary folder for whatever has none. */
export class WeightFiles {
  private readonly base = explained("use the temporary folder", tmpdir(), () => realpathSync.native(tmpdir()));
  /** The runtime reads nothing outside the one folder that it is given, so it gets the root of the drive. */
  readonly root = parse(this.base).root;
  private folder: string | undefined;
  private readonly realPaths = new WeakMap<SourceFile, string>();
  private copies = new WeakMap<TensorContent, Place>();
  private copiedBytes = 0;

  /** A path in the temporary folder, which is made when it is first needed. */
  temporary(name: string): string {
    if (this.folder === undefined) {
      const stem = join(this.base, "graphwright-run");
      removeAbandoned(stem);
      const folder = temporaryPathFor(stem);
      explained("write to the temporary folder", this.base, () => mkdirSync(folder, { mode: 0o700 }));
      this.folder = folder;
      process.on("exit", this.remove);
    }
    return join(this.folder, name);
  }

  /** Where the content lies, or else where a copy of it does. */
  placeOf(content: TensorContent): Place {
    if (!(content instanceof FileContent)) return this.copyOf(content);
    const { file, offset, length } = content.range;
    const path = this.realPaths.get(file) ?? explained("read", file.path, () => realpathSync.native(file.path));
    this.realPaths.set(file, path);
    if (parse(path).root !== this.root) return this.copyOf(content);
    file.requireUnchanged();
    return this.place(path, offset, length);
  }

  copyOf(content: TensorContent): Place {
    const known = this.copies.get(content);
    if (known) return known;
    const path = this.temporary(COPIES);
    const padding = (ALIGNMENT - (content.byteLength % ALIGNMENT)) % ALIGNMENT;
    const place = this.place(path, this.copiedBytes, content.byteLength);
    const append = (bytes: Uint8Array): void => {
      explained("write to the temporary folder", this.base, () => appendFileSync(path, bytes));
      this.copiedBytes += bytes.length;
    };
    for (const chunk of content.chunks()) append(chunk);
    append(new Uint8Array(padding));
    this.copies.set(content, place);
    return place;
  }

  /**
   * Once a model has loaded, its copies need no name, and without one they cannot outlast a process that is killed.
   * Windows deletes no file that is mapped, so there they stay, and serve the next load too.
   */
  unlinkCopies(): void {
    if (this.copiedBytes === 0 || process.platform === "win32") return;
    removeTemporary(this.temporary(COPIES));
    [this.copies, this.copiedBytes] = [new WeakMap(), 0];
  }

  readonly remove = (): void => {
    process.off("exit", this.remove);
    if (this.folder !== undefined) removeTemporary(this.folder);
  };

  private place(path: string, offset: number, length: number): Place {
    return { location: relative(this.root, path), offset: String(offset), length: String(length) };
  }
}
