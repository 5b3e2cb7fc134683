// The options that several passes, or other commands too, have in common.
import * as v from "valibot";
import { names, type Option, sizes, toggle, type ValuesOf, wholeNumber } from "./option";
import type { ReportSettings } from "./report";

const isTargetFile = (nameOrPath: string): boolean => /[/\\.]/.test(nameOrPath);

const target: Option<string | undefined> = {
  help:
    "The accelerator: `tensorrt`, `coreml`, `qnn`, `nnapi`, `webgpu`, `webgpu-native`, `cann`, `cuda`, `openvino`, `cpu`, `wasm`, or the path of a custom " +
    "target's JSON file.",
  default: undefined,
  schema: v.pipe(
    v.string("Give a target's name, or the path of its file."),
    v.transform((name) => (/^\s*(none)?\s*$/i.test(name) ? undefined : name.trim())),
  ),
  text: { placeholder: "target", read: (typed) => typed },
  mapPaths: (name, change) => (name !== undefined && isTargetFile(name) ? change(name) : name),
  setting: {
    default: "tensorrt",
    examples: [
      "none",
      "tensorrt",
      "coreml",
      "qnn",
      "nnapi",
      "webgpu",
      "webgpu-native",
      "cann",
      "cuda",
      "openvino",
      "cpu",
      "wasm",
    ],
    note: "A path starts from the first workspace folder. With `none`, nothing is judged. [Choose from a list](command:graphwright.pickTarget).",
  },
};

const otherTargets: Option<readonly string[]> = {
  ...names({
    help: "Further targets that the result is to suit. Repeat `--target` to give them.",
    placeholder: "target",
  }),
  flag: false,
  mapPaths: (targets, change) => targets.map((name) => (isTargetFile(name) ? change(name) : name)),
};

/** It suits one run and not every one, so it is not among the settings. */
export const only = names({ help: "Rules of `simplify` or `legalize` to use, in place of all.", placeholder: "rules" });

export const shared = {
  dims: sizes({
    help: "Sizes to suppose for symbolic dimensions. They serve analysis, and are never written into the model.",
    flag: "dim",
    setting: true,
  }),
  keep: names({ help: "Nodes and values that no pass may remove or rename.", placeholder: "names", setting: true }),
  skip: names({
    help: "Rules of `simplify` or `legalize` to leave out, or `runtime-checks`.",
    placeholder: "rules",
    setting: true,
  }),
  exact: toggle({ help: "Use only the rules that keep every bit of the results.", setting: true }),
  target,
  otherTargets,
  minimumPartition: wholeNumber({
    help: "Partitions with fewer nodes go back to the CPU. Without it, the target's own minimum holds.",
    placeholder: "nodes",
    flag: "min-partition",
    setting: { minimum: 1 },
  }),
  splitByClass: toggle({
    help: "Keep float and int8 operators in separate partitions, even where the target could mix them.",
    setting: true,
  }),
};

/** The values of options by name, as flags or the editor's settings give them. A pass takes those that it declares. */
export type Settings = ValuesOf<typeof shared> & ReportSettings & Readonly<Record<string, unknown>>;

export const defaultSettings: Settings = {
  dims: {},
  keep: [],
  skip: [],
  exact: false,
  target: undefined,
  otherTargets: [],
  minimumPartition: undefined,
  splitByClass: false,
};

/** Some of the shared options, for a pass's declaration. */
export function sharedOptions<Name extends keyof typeof shared>(...wanted: Name[]): Pick<typeof shared, Name>;
export function sharedOptions(...wanted: (keyof typeof shared)[]): Partial<typeof shared> {
  return Object.fromEntries(wanted.map((name) => [name, shared[name]]));
}
