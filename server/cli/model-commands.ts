// The arguments and flags of each command that reads a model. Its code is loaded when it runs, so none pays for another.
import { join } from "node:path";
import { type Command, Option } from "commander";
import { version } from "../../package.json";
import { minSqnr, minTop1 } from "../passes/budget/options";
import { connect, headOptions, rename } from "../passes/interface/options";
import { shared, sharedOptions } from "../passes/options/shared";
import type { CheckOptions } from "./check";
import type { ComposeOptions } from "./compose";
import type { DiffOptions } from "./diff";
import type { DrawOptions } from "./draw";
import type { ExtractOptions } from "./extract";
import type { InspectOptions } from "./inspect";
import { writing } from "./interruption";
import type { OptimizeOptions } from "./optimize";
import { addFlags, flagFor, formatFlag, inputsFlag, listFlag, numberFlag, runtimeFlag } from "./options";
import type { ProfileOptions } from "./profile";
import type { PrintOptions } from "./print";
import type { RunCommandOptions } from "./run";
import type { ExportOptions, TargetsOptions } from "./targets";
import type { TuneOptions } from "./tune";
import type { VerifyOptions } from "./verify";

const DEFAULT_RECIPE_HELP = `
The default recipe runs specialize where that does not grow the model, then simplify and fuse-constants, and repeats
them while the model has functions and still changes. With --target it then applies the fixes that help
that target. --recipe fit also chooses the opset. --save-recipe writes out what ran.`;

const PLAIN_FLAGS = new Set(["-o", "--output", "--format", "-q", "--quiet", "--all"]);

const targetOptions = sharedOptions("target", "minimumPartition", "splitByClass");

/** `finish` takes the exit status, and `words` are the program's arguments. */
type Definition = (
  command: Command,
  finish: (status: number) => void,
  words: readonly string[],
) => void | Promise<void>;

export const modelCommands: Readonly<Record<string, Definition>> = {
  print(command, finish) {
    addFlags(command, sharedOptions("dims"))
      .description("print a model as the editor shows it, or a part of it")
      .argument("<model>")
      .addOption(new Option("--module <path>", "only this module, as in encoder/layer.0").conflicts("around"))
      .option("--around <name>", "only the nodes near this node or value")
      .addOption(numberFlag("depth", "nodes", "How far --around reaches in each direction. The default is 2."))
      .option("--shapes", "say each output's type and shape")
      .option("--no-ids", "leave out the ids, for Git's textconv; a large tensor shows a digest of its data")
      .action(async (path: string, options: PrintOptions) => finish((await import("./print")).print(path, options)));
  },

  convert(command, finish) {
    command
      .description("write a model again; .onnx is binary, .onnxtxt text, .json JSON, and .txtpb textproto")
      .argument("<in>")
      .argument("<out>")
      .action(async (from: string, to: string) => {
        const { convert } = await import("./convert");
        finish(await writing(to, () => convert(from, to)));
      });
  },

  async check(command, finish) {
    const { settingOptions } = await import("../passes/registry");
    addFlags(command, settingOptions, "several")
      .description("list faults, possible optimizations, and the reasons against others")
      .argument("<model...>")
      .addOption(formatFlag("text", "json", "sarif"))
      .addOption(
        new Option("--fail-on <severity>", "exit with 1 from this severity up")
          .choices(["error", "warning", "info"])
          .default("error"),
      )
      .option("-q, --quiet", "print only the findings that fail the check")
      .addOption(inputsFlag("Samples on which to look for overflows of float16"))
      .addOption(runtimeFlag())
      .action(async (paths: string[], options: CheckOptions) => {
        const { check } = await import("./check");
        const run = (): Promise<number> => check(paths, options, version);
        finish(await (options.inputs ? writing(undefined, run) : run()));
      });
  },

  inspect(command, finish) {
    command
      .description("show a model's interface, cost and operators, or as JSON the shape of every value")
      .argument("<model>")
      .addOption(formatFlag("text", "json"))
      .addOption(flagFor("dims", shared.dims))
      .action(async (path: string, options: InspectOptions) =>
        finish((await import("./inspect")).inspect(path, options)),
      );
  },

  async optimize(command, finish, words) {
    command
      .description("run passes on a model and save the result")
      .argument("<in>")
      .requiredOption("-o, --output <out>", "where to save the result")
      .addOption(
        listFlag("passes", "passes", "The passes to run, once each and in order, in place of the default recipe."),
      )
      .addOption(
        new Option(
          "--recipe <file.json>",
          "run this recipe, or the built-in one called fit, in place of the default",
        ).conflicts("passes"),
      )
      .option("--save-recipe <file.json>", "write what ran, with its options and plans, as a recipe")
      .addOption(formatFlag("text", "json"))
      .option("--verify", "run both models, and save only if their outputs agree")
      .addOption(inputsFlag())
      .addOption(runtimeFlag())
      .option("-q, --quiet", "print only errors, and JSON if it is asked for")
      .addHelpText("after", DEFAULT_RECIPE_HELP);
    // The flags of the passes are known only once every pass is loaded, and a plain run needs three of them.
    const isPlain = words[0] === "optimize" && words.every((word) => !word.startsWith("-") || PLAIN_FLAGS.has(word));
    const { allOptions = {}, passes = [] } = isPlain ? {} : await import("../passes/registry");
    addFlags(command, allOptions, "several").action(async (path: string, options: OptimizeOptions) => {
      const { optimize } = await import("./optimize");
      finish(await writing(options.output, (interruptibly) => optimize(path, options, passes, interruptibly)));
    });
  },

  async tune(command, finish) {
    const { tuneOptions } = await import("../passes/tune/options");
    command
      .description("find the fastest or smallest form of a model for a target, within a budget for its error")
      .argument("<in>")
      .requiredOption("-o, --output <out>", "where to save the recommended model")
      .addOption(inputsFlag())
      .option(
        "--report <file.md>",
        "where to save the report in Markdown; without it, beside the model as NAME.tune.md",
      )
      .option("--save-recipe <file.json>", "write the recipe that makes the recommended model again")
      .addOption(runtimeFlag())
      .addOption(formatFlag("text", "json"))
      .option("-q, --quiet", "print only errors, and JSON if it is asked for");
    addFlags(command, tuneOptions).action(async (path: string, options: TuneOptions) => {
      const { tuneFile } = await import("./tune");
      finish(await writing(options.output, (interruptibly) => tuneFile(path, options, interruptibly)));
    });
  },

  extract(command, finish) {
    command
      .description("write the nodes between some values as a model of their own")
      .argument("<in>")
      .requiredOption("-o, --output <out>", "where to save the new model, or an .onnxrules file to add a rule to")
      .addOption(
        listFlag("from", "values", "Values that become inputs. Without it, the part starts at the model's own."),
      )
      .addOption(listFlag("to", "values", "The values that become its outputs.").makeOptionMandatory())
      .action(async (path: string, options: ExtractOptions) => {
        const { extract } = await import("./extract");
        finish(await writing(options.output, () => extract(path, options)));
      });
  },

  compose(command, finish) {
    addFlags(command, headOptions)
      .description("join two models, so that outputs of the first feed the second; or put a ready-made head behind one")
      .argument("<first>")
      .argument("[second]")
      .requiredOption("-o, --output <out>", "where to save the joined model")
      .addOption(flagFor("connect", connect))
      .addOption(inputsFlag())
      .addOption(runtimeFlag())
      .action(async (first: string, second: string | undefined, options: ComposeOptions) => {
        const { compose } = await import("./compose");
        finish(await writing(options.output, (interruptibly) => compose(first, second, options, interruptibly)));
      });
  },

  targets(command, finish) {
    addFlags(command, targetOptions, "several")
      .description("compare how much of a model each accelerator takes; with --target, say what blocks that one")
      .argument("<model>")
      .addOption(formatFlag("text", "json"))
      .addOption(flagFor("dims", shared.dims))
      .action(async (path: string, options: TargetsOptions) =>
        finish((await import("./targets")).targets(path, options)),
      );
  },

  "export-parts"(command, finish) {
    addFlags(command, targetOptions)
      .description("write each partition and each CPU stretch as a model, with a manifest")
      .argument("<model>")
      .requiredOption("-o, --output <folder>", "a new or empty folder")
      .action(async (path: string, options: ExportOptions) => {
        const { exportPartsOf } = await import("./targets");
        const { MANIFEST_FILE } = await import("../passes/partition/export-parts");
        finish(await writing(join(options.output, MANIFEST_FILE), () => exportPartsOf(path, options)));
      });
  },

  run(command, finish) {
    command
      .description("run a model, show its values, and find the first NaN, infinity or failing node")
      .argument("<model>")
      .addOption(inputsFlag())
      .addOption(numberFlag("sample", "number", "Which of the samples to run on, from 1. The default is the first."))
      .addOption(
        listFlag(
          "values",
          "values",
          "The values or weights to show in place of the outputs, or `all`. One in a function is CALL/NAME.",
        ),
      )
      .option(
        "-o, --output <out.npz>",
        "write those values under their names; a name that ends in .npy takes one value",
      )
      .addOption(flagFor("dims", shared.dims, "Sizes of symbolic dimensions, for generated inputs."))
      .addOption(runtimeFlag())
      .addOption(formatFlag("text", "json"))
      .option("--require-finite", "exit with 1 if a NaN or an infinity appears")
      .action(async (path: string, options: RunCommandOptions) => {
        const { runFile } = await import("./run");
        finish(await writing(options.output, () => runFile(path, options)));
      });
  },

  verify(command, finish) {
    command
      .description("run two models on the same inputs and compare their outputs")
      .argument("<before>")
      .argument("<after>")
      .addOption(inputsFlag())
      .addOption(runtimeFlag())
      .addOption(flagFor("dims", shared.dims, "Sizes to run with, for symbolic dimensions."))
      .addOption(formatFlag("text", "json"))
      .addOption(new Option("--exact", "allow no rounding difference").conflicts(["minSqnr", "minTop1"]))
      .addOption(flagFor("minSqnr", minSqnr))
      .addOption(flagFor("minTop1", minTop1))
      .addOption(flagFor("rename", rename, "Inputs and outputs that another tool has renamed."))
      .option("--values", "also compare every inner value, and name the first that really diverges")
      .action(async (before: string, after: string, options: VerifyOptions) => {
        const { verifyFiles } = await import("./verify");
        finish(await writing(undefined, () => verifyFiles(before, after, options)));
      });
  },

  profile(command, finish) {
    command
      .description("time a model by operator, module and node; with two models, say how much faster the second is")
      .argument("<model>")
      .argument("[other]")
      .addOption(inputsFlag())
      .addOption(runtimeFlag())
      .addOption(flagFor("dims", shared.dims, "Sizes to run with, for symbolic dimensions."))
      .addOption(
        numberFlag("threads", "count", "Threads to run with, in place of one for each core, or one in WebAssembly."),
      )
      .option("--trace <file.json>", "write one run as a Chrome trace, for Perfetto or chrome://tracing")
      .addOption(formatFlag("text", "json"))
      .action(async (path: string, other: string | undefined, options: ProfileOptions) => {
        const { profile } = await import("./profile");
        finish(await writing(options.trace, () => profile(path, other, options)));
      });
  },

  diff(command, finish) {
    command
      .description("list what differs between two models, whatever their names and the order of their nodes")
      .argument("<before>")
      .argument("<after>")
      .addOption(formatFlag("text", "json"))
      .option(
        "--filter <words>",
        "list only the changes with all these words, such as an operator, a name or an aspect",
      )
      .action(async (before: string, after: string, options: DiffOptions) =>
        finish((await import("./diff")).diff(before, after, options)),
      );
  },

  draw(command, finish) {
    addFlags(command, targetOptions)
      .description("draw a model as an SVG file, folded by module")
      .argument("<model>")
      .requiredOption("-o, --output <out.svg>", "where to save the drawing")
      .addOption(
        numberFlag("depth", "levels", "Open this many levels of groups. Without it, as many open as fit a screen."),
      )
      .option("--helpers", "give a box to each node that computes a size or prepares a weight")
      .addOption(new Option("--overlay <overlay>", "shade the boxes").choices(["partitions", "compute", "memory"]))
      .addOption(new Option("--theme <theme>", "the colours").choices(["light", "dark"]).default("light"))
      .addOption(flagFor("dims", shared.dims))
      .action(async (path: string, options: DrawOptions) => {
        const { draw } = await import("./draw");
        finish(await writing(options.output, () => draw(path, options)));
      });
  },
};
