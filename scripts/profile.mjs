import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const repository = fileURLToPath(new URL("..", import.meta.url));
export const example = join(repository, "media/examples/tiny_lm.onnx");

/** Puts the built extension into the profile in `folder`, as if it had been installed. */
function copyBuild(folder) {
  // Another build may be running, whose temporary files end in its process id and vanish at any moment.
  const filter = (path) => !/\.\d+$/.test(path);
  for (const part of ["package.json", "dist", "docs", "media"]) {
    cpSync(join(repository, part), join(folder, "extensions/graphwright", part), { recursive: true, filter });
  }
  // This is where a platform's VSIX has the native runtime.
  const modules = join(folder, "extensions/graphwright/dist/node_modules");
  mkdirSync(modules);
  symlinkSync(join(repository, "node_modules/onnxruntime-node"), join(modules, "onnxruntime-node"), "junction");
}

/** Fills `folder` with a new user's settings, and lets `install` add the extension. */
export function createProfile(folder, settings = {}, install = copyBuild) {
  install(folder);
  const calm = {
    "files.autoSave": "off",
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": true,
    "telemetry.telemetryLevel": "off",
    "extensions.autoCheckUpdates": false,
    "extensions.ignoreRecommendations": true,
  };
  mkdirSync(join(folder, "user/User"), { recursive: true });
  writeFileSync(join(folder, "user/User/settings.json"), JSON.stringify({ ...calm, ...settings }));
}
