// The files of dist/ that esbuild makes, each with its entry point and options.
export const runtime = "./node_modules/onnxruntime-web/dist";
const node = { platform: "node", format: "cjs", target: "node20", mainFields: ["module", "main"] };
export const bundles = {
  graphwright: { ...node, entry: "server/cli/launch.ts", banner: { js: "#!/usr/bin/env node" } },
  command: {
    ...node,
    entry: "server/cli/main.ts",
    banner: { js: "(function (require, module, __filename, __dirname) {" },
    footer: { js: "})" },
  },
  api: { ...node, entry: "server/api/index.ts" },
  server: { ...node, entry: "server/lsp/main.ts" },
  worker: { ...node, entry: "server/lsp/worker.ts" },
  // The runtime's ES module needs `import.meta`, which a CommonJS bundle lacks.
  runner: {
    ...node,
    entry: "server/runtime/runner.ts",
    alias: { "onnxruntime-web": `${runtime}/ort.node.min.js` },
  },
  extension: { ...node, entry: "client/extension.ts", external: ["vscode"] },
  webview: { platform: "browser", format: "iife", target: "es2022", entry: "webview/main.ts" },
};
