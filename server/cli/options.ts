import { type Command, InvalidArgumentError, Option } from "commander";
import { parseByteSize } from "../passes/byte-size";

/** Takes `a,b`, and may be given more than once. */
export function listOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((text, earlier: readonly string[] | undefined) => [
    ...(earlier ?? []),
    ...splitList(text),
  ]);
}

/** Takes `batch=1,sequence=128`, and may be given more than once. */
export function sizesOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((text, earlier: Readonly<Record<string, number>> | undefined) => ({
    ...earlier,
    ...Object.fromEntries(splitList(text).map(parseSize)),
  }));
}

function splitList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

function parseSize(text: string): [string, number] {
  const [, symbol, size] = /^(.+?)\s*=\s*(\d{1,15})$/.exec(text) ?? [];
  if (symbol === undefined) throw new InvalidArgumentError("Give a symbol and a whole number, as in batch=8.");
  return [symbol, Number(size)];
}

export const keepOption = (): Option =>
  listOption("--keep <names>", "nodes and values that no pass may remove or rename");

export const formatOption = (...formats: string[]): Option =>
  new Option("--format <format>", "the form of the output").choices(formats).default("text");

export const skipOption = (): Option => listOption("--skip <rules>", "rules of simplify or legalize to leave out");

export const dimOption = (description = "suppose a size for a symbolic dimension, for analysis only"): Option =>
  sizesOption("--dim <symbol=size>", description);

export const inputsOption = (): Option =>
  new Option("--inputs <file.npz>", "the inputs to run on, in place of generated ones");

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

export function byteSize(text: string): number {
  const bytes = parseByteSize(text);
  if (bytes === undefined) throw new InvalidArgumentError("Give a size, such as 500MB or 1.5GiB.");
  return bytes;
}

export function addTargetOptions(command: Command): Command {
  return command
    .option(
      "--target <target>",
      "tensorrt, coreml, qnn, nnapi, webgpu, webgpu-native, cann, or the JSON file of a custom one",
    )
    .option("--min-partition <nodes>", "send smaller partitions back to the CPU", wholeNumber)
    .option("--split-by-class", "keep float and int8 operators in separate partitions");
}
