import { defineConfig } from "vitest/config";
import type { Reporter } from "vitest/node";

const tally: Reporter = {
  onTestRunEnd(modules, errors) {
    const count = (state: "passed" | "failed") =>
      modules.flatMap(({ children }) => [...children.allTests(state)]).length;
    const broken = errors.length + modules.filter((module) => module.errors().length > 0).length;
    process.once("exit", () => console.log(`${count("passed")} passed, ${count("failed") + broken} failed`));
  },
};

export default defineConfig({
  test: {
    include: ["test/editor/**/*.test.ts"],
    globalSetup: "test/support/build.ts",
    setupFiles: "test/support/setup.ts",
    // One worker for all files, because they share one editor.
    isolate: false,
    maxWorkers: 1,
    experimental: { fsModuleCache: true },
    testTimeout: 120_000,
    expect: { poll: { timeout: 20_000 } },
    reporters: ["verbose", tally],
  },
});
