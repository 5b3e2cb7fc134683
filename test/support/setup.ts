// Runs before each test file, and takes away costs that no test can observe.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

// Only a power cut could tell whether a save in this process has reached the disk. The built command still syncs.
fs.fsyncSync = () => undefined;
syncBuiltinESMExports();

// With this set, each Node that a test starts spends its first 40 ms on certificates. Only npm needs them.
process.env.CERTIFICATES_FOR_NPM ??= process.env.NODE_EXTRA_CA_CERTS ?? "";
delete process.env.NODE_EXTRA_CA_CERTS;

// Other workers have the other cores, so NumPy's threads would only spin.
process.env.OPENBLAS_NUM_THREADS = "1";
