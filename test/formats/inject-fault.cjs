// Preloaded into the command: makes its FAULT_STEP-th change to the file system kill it, or fail with the code FAULT.
const fs = require("node:fs");
const process = require("node:process");

const { FAULT, FAULT_STEP, FAULT_CALLS = "writeFileSync,fsyncSync,renameSync,linkSync,rmSync" } = process.env;
let step = 0;

for (const call of FAULT_CALLS.split(",")) {
  const original = fs[call];
  fs[call] = (...parameters) => {
    if (++step !== Number(FAULT_STEP)) return original(...parameters);
    fs.writeSync(2, `injected ${FAULT} into ${call}\n`);
    if (FAULT === "kill") process.kill(process.pid, "SIGKILL");
    throw Object.assign(new Error(FAULT), { code: FAULT, syscall: call });
  };
}
