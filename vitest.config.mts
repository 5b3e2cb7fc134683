import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Tests run much code a few times each. Node 20 would spend a third of its time on optimizing it and on garbage. */
const execArgv = ["--min-semi-space-size=32", "--max-semi-space-size=64"];
if (process.versions.node.startsWith("20.")) execArgv.push("--interrupt-budget=1000000");

const shared = {
  execArgv,
  globalSetup: "test/support/build.ts",
  setupFiles: "test/support/setup.ts",
  // A worker loads the server's modules, and starts its runtime, once for all its files.
  isolate: false,
  experimental: { fsModuleCache: true },
};

const SLOWEST = /\/(guides|conformance\/tune|random-graphs|formats|fuzz)\.test\.ts$/;

/** Without a record of earlier runs, Vitest starts with the largest files, and these short ones would end a run alone. */
class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => (SLOWEST.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: SlowestFirst },
    maxWorkers: "100%",
    projects: [
      {
        test: {
          ...shared,
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/{conformance,editor,bench}/**"],
          testTimeout: 60_000,
        },
      },
      {
        test: {
          ...shared,
          name: "conformance",
          include: ["test/conformance/**/*.test.ts"],
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
