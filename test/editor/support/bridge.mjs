import { EventEmitter, once } from "node:events";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";

const inTime = () => ({ signal: globalThis.AbortSignal.timeout(90_000) });

/** The tests' end of the socket to `bridge/extension.cjs`. Each new extension host connects anew. */
export class Bridge {
  #replies = new EventEmitter();
  #lastId = 0;
  #socket;
  #server = createServer((socket) => {
    this.#socket = socket;
    createInterface(socket)
      .on("line", (line) => {
        const reply = JSON.parse(line);
        this.#replies.emit(String(reply.id), reply);
      })
      // A host that ends resets its socket, which is no fault.
      .on("error", () => socket.destroy());
  });

  constructor(folder) {
    this.address = process.platform === "win32" ? `\\\\.\\pipe\\${basename(folder)}` : join(folder, "bridge");
    this.#server.listen(this.address);
  }

  nextHost() {
    return once(this.#server, "connection", inTime());
  }

  async run(action, parameters) {
    const id = ++this.#lastId;
    this.#socket.write(`${JSON.stringify({ id, source: String(action), parameters })}\n`);
    const [{ result, error }] = await once(this.#replies, String(id), inTime());
    if (error !== undefined) throw new Error(error);
    return result;
  }

  close() {
    this.#socket?.destroy();
    this.#server.close();
  }
}
