// Preloaded into the command or the server. At its FAULT_STEP-th change to the file system, the process gets the signal
// FAULT ("kill" is SIGKILL), or the change fails with the code FAULT. With "change", the file FAULT_FILE grows.
const fs = require("node:fs");
const process = require("node:process");

const {
  FAULT,
  FAULT_STEP,
  FAULT_FILE,
  FAULT_CALLS = "writeFileSync,fsyncSync,renameSync,linkSync,rmSync",
} = process.env;
let step = 0;

for (const call of FAULT_CALLS.split(",")) {
  const original = fs[call];
  fs[call] = (...parameters) => {
    if (++step !== Number(FAULT_STEP)) return original(...parameters);
    fs.writeSync(2, `injected ${FAULT} into ${call}\n`);
    if (FAULT.startsWith("E")) throw Object.assign(new Error(FAULT), { code: FAULT, syscall: call });
    if (FAULT === "change") fs.truncateSync(FAULT_FILE, fs.statSync(FAULT_FILE).size + 1);
    else process.kill(process.pid, FAULT === "kill" ? "SIGKILL" : FAULT);
    // Stands for work that goes on until Ctrl+C breaks into it.
    while (FAULT === "SIGINT");
    return original(...parameters);
  };
}
