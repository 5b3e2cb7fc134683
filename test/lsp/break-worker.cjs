// Preloaded into the server. While the file FAULT_SWITCH holds "METHOD HOW", a worker that gets that call
// dies. If HOW is "hang", the first such worker spins for good.
const fs = require("node:fs");
const process = require("node:process");
const { parentPort } = require("node:worker_threads");

parentPort?.on("message", ({ method }) => {
  const [doomed, how] = fs.readFileSync(process.env.FAULT_SWITCH, "utf8").split(" ");
  if (method !== doomed) return;
  if (how === "hang") for (fs.writeFileSync(process.env.FAULT_SWITCH, ""); ;);
  if (how === "exit") process.exit(1);
  // This is how Node reports a full heap. Filling one for real is slow, and can take the whole process down.
  throw Object.assign(new Error(how), { code: "ERR_WORKER_OUT_OF_MEMORY" });
});
