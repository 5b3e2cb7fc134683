import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { explained } from "../../formats/files/file-errors";
import { CHUNK_BYTES, MemoryContent, type Tensor, type TensorContent } from "../../ir/tensor";

const MOST_BYTES_IN_MEMORY = 32 << 20;

const openFiles = new FinalizationRegistry(closeSync);

/** A file that has no name, so that nothing is left behind however the process ends. */
class ScratchFile {
  private readonly descriptor: number;
  private size = 0;

  constructor() {
    const folder = mkdtempSync(join(tmpdir(), "graphwright-"));
    this.descriptor = openSync(join(folder, "tensors"), "w+");
    rmSync(folder, { recursive: true });
    openFiles.register(this, this.descriptor);
  }

  append(bytes: Uint8Array): TensorContent {
    const [offset, byteLength] = [this.size, bytes.length];
    writeFileSync(this.descriptor, bytes);
    this.size += byteLength;
    const read = (start: number, length: number): Uint8Array =>
      this.read(offset + start, Math.min(length, byteLength - start));
    return {
      byteLength,
      read,
      *chunks() {
        for (let start = 0; start < byteLength; start += CHUNK_BYTES) yield read(start, CHUNK_BYTES);
      },
    };
  }

  private read(offset: number, length: number): Uint8Array {
    const bytes = new Uint8Array(length);
    for (let done = 0, count = 1; done < length && count > 0; done += count) {
      count = readSync(this.descriptor, bytes, done, Math.min(length - done, 1 << 30), offset + done);
    }
    return bytes;
  }
}

/** Keeps folded weights on disk once they add up, so that memory follows the graph and not the weights. */
export class Spill {
  private bytesInMemory = 0;
  private file: ScratchFile | undefined;

  hold(tensor: Tensor): Tensor {
    if (!(tensor.content instanceof MemoryContent) || tensor.strings) return tensor;
    this.bytesInMemory += tensor.byteLength;
    if (this.bytesInMemory <= MOST_BYTES_IN_MEMORY) return tensor;
    const content = explained("keep folded weights in the temporary folder", tmpdir(), () =>
      (this.file ??= new ScratchFile()).append(tensor.bytes()),
    );
    return tensor.with({ content });
  }
}
