// Makes the file that server/cli/launch.ts loads.
import { Buffer } from "node:buffer";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";

/** The source, followed by V8's bytecode for every function in it. */
export function withBytecode(source) {
  setFlagsFromString("--no-lazy");
  const script = new Script(Buffer.from(source).toString());
  // Bytecode is accepted only under the flags that were in force when it was stored.
  setFlagsFromString("--lazy");
  return Buffer.concat([source, script.createCachedData()]);
}
