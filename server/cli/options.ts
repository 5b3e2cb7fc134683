import { type Command, InvalidArgumentError, Option as Flag } from "commander";
import { UserError } from "../ir/errors";
import { isDefault, names, type Option, type Options, readText, text, wholeNumber } from "../passes/options/option";
import { type Settings, shared } from "../passes/options/shared";
import { type RuntimeChoice, runtimeChoices } from "../runtime/choice";

/** A flag whose value the command receives under the name of its option. */
class OptionFlag extends Flag {
  isRepeatable = false;

  constructor(
    private readonly optionName: string,
    flags: string,
    description: string,
  ) {
    super(flags, description);
  }

  override attributeName(): string {
    return this.optionName;
  }
}

const kebabCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** Such as `--budget <size>` or `--no-fences`. */
export function usageOf(name: string, { flag, text: form, default: usual }: Option): string {
  const word = typeof flag === "string" ? flag : kebabCase(name);
  return form ? `--${word} <${form.placeholder}>` : `--${usual === true ? "no-" : ""}${word}`;
}

/** The words that give these options the values that they have in `settings`. */
export function flagsFor(options: Options, settings: Settings): string[] {
  return Object.entries(options).flatMap(([name, option]) => {
    if (option === shared.otherTargets) return settings.otherTargets.flatMap((other) => ["--target", other]);
    const value = settings[name];
    if (option.flag === false || isDefault(option, value)) return [];
    const [flag = ""] = usageOf(name, option).split(" ");
    return option.text ? [flag, asTyped(value)] : [flag];
  });
}

/** The inverse of `readText`: a list as `a,b`, and sizes as `a=1,b=2`. */
function asTyped(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value);
  return (Array.isArray(value) ? value : Object.entries(value).map((entry) => entry.join("="))).join(",");
}

export function flagFor<Value>(name: string, option: Option<Value>, help = option.help): Flag {
  const sentences = help.replaceAll("`", "").replace(/^./, (letter) => letter.toLowerCase());
  const flag = new OptionFlag(
    name,
    usageOf(name, option),
    `${option.default === true ? "do not " : ""}${sentences.replace(/\.$/, "")}`,
  );
  const { text: form } = option;
  if (!form) return flag;
  if (form.choices) flag.choices(form.choices);
  flag.isRepeatable = form.isRepeatable ?? false;
  return flag.argParser((typed, earlier: Value | undefined) => {
    try {
      return readText(option, typed, earlier);
    } catch (error) {
      throw error instanceof UserError ? new InvalidArgumentError(error.message) : error;
    }
  });
}

/** Takes one value each time, because a path may hold a comma. */
function pathsFlag(name: string, placeholder: string, help: string, flag = name): Flag {
  const list = names({ help: `${help} It may be repeated.`, placeholder, flag });
  const read = (typed: string, earlier: readonly string[] = []): string[] => [...earlier, typed];
  return flagFor(name, { ...list, text: { placeholder, isRepeatable: true, read } });
}

/** Adds a flag for each option that has one. With "several", `--target` may be repeated, and gives `targets`. */
export function addFlags(command: Command, options: Options, targets: "one" | "several" = "one"): Command {
  for (const [name, option] of Object.entries(options)) {
    if (option.flag === false) continue;
    if (option !== shared.target) command.addOption(flagFor(name, option));
    else if (targets === "several") command.addOption(pathsFlag("targets", name, option.help, name));
    // The name goes to `loadTarget` as it was typed. Only a setting needs `none`, since it cannot be left out.
    else command.addOption(flagFor(name, text({ help: option.help, placeholder: name, default: "" })));
  }
  return command;
}

/** Commander keeps the last value of an option that is given twice, which would drop the first without a word. */
export function refuseRepeatedOptions(command: Command): void {
  for (const option of command.options.filter(
    (each) => each.required && !(each instanceof OptionFlag && each.isRepeatable),
  )) {
    let first: string | undefined;
    command.on(`option:${option.name()}`, (value: string) => {
      first ??= value;
      if (value === first) return;
      command.error(`error: option '${option.flags}' takes one value here, but has '${first}' and '${value}'`);
    });
  }
}

export const listFlag = (name: string, placeholder: string, help: string): Flag =>
  flagFor(name, names({ help, placeholder }));

export const numberFlag = (name: string, placeholder: string, help: string): Flag =>
  flagFor(name, wholeNumber({ help, placeholder }));

export const formatFlag = (...formats: string[]): Flag =>
  new Flag("--format <format>", "the form of the output").choices(formats).default("text");

export const inputsFlag = (purpose = "Samples to run on, in place of generated inputs"): Flag =>
  pathsFlag(
    "inputs",
    "path",
    `${purpose}: an .npz file, a folder of them, .npy files named after the inputs, or test_data_set_N folders.`,
  );

export const runtimeFlag = (): Flag =>
  new Flag("--runtime <runtime>", "the build of ONNX Runtime; auto is native where that is installed")
    .choices(runtimeChoices)
    .default("auto");

/** What `inputsFlag` and `runtimeFlag` give a command. */
export interface RunFlags {
  readonly inputs?: readonly string[];
  readonly runtime: RuntimeChoice;
}
