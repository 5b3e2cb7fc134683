import type { Exporter } from "./exporters";
import { isBareName } from "./print-names";
import { isPath } from "./scanner";

/** Every short name in a module is expanded by its path, so a long one would multiply the text's size. */
export const LONGEST_MODULE_PATH = 1024;

/** A name further up than this reads better from the root. */
const MAX_LEVELS_UP = 2;
const LIKE_AN_ID = /^[a-z0-9]+\.[a-z0-9]/;

/**
 * What the names without quotes mean at one place in a view, and the shortest way to write a name there. The meaning
 * follows from the enclosing module alone, never from what the model defines, so an edit changes no other line's.
 */
export class ModuleScope {
  /** The module's path and a slash, or nothing outside all modules. */
  readonly prefix: string;
  /** How the names of the module's weights start, as in `encoder.layer.0`. */
  private readonly dotted: string;

  /** Without an exporter, every name is written in full, as in ONNX's own syntax. */
  constructor(
    readonly exporter: Exporter | undefined,
    readonly path = "",
  ) {
    this.prefix = path && `${path}/`;
    this.dotted = dottedPath(path.split("/"));
  }

  equals(other: ModuleScope): boolean {
    return this.exporter === other.exporter && this.path === other.path;
  }

  /** `word` is an identifier or a path. */
  valueName(word: string): string {
    if (isWeightWord(word)) return this.dotted + word;
    const path = this.expand(word);
    if (path === undefined) return word;
    return this.exporter?.suffixed?.test(path) ? path + this.exporter.suffix : path;
  }

  nodeName(word: string): string {
    return this.expand(word) ?? word;
  }

  /** Each spelling is read back before it is used, so a name that none fits stays exact in its quotes. */
  spellValue(name: string, quote: (text: string) => string): string {
    const { exporter, dotted } = this;
    if (!exporter) return this.spellInFull(name, quote);
    const isExact = (word: string): boolean => (isBareName(word) || isPath(word)) && this.valueName(word) === name;
    if (name.includes("/")) {
      const path = name.endsWith(exporter.suffix) ? name.slice(0, name.length - exporter.suffix.length) : name;
      return this.spellings(path).find(isExact) ?? this.spellings(name).find(isExact) ?? quote(name);
    }
    const word = dotted && name.startsWith(`${dotted}.`) ? name.slice(dotted.length) : name;
    return isExact(word) ? word : quote(name);
  }

  /** For a declaration, whose name a caller has to know. */
  spellInFull(name: string, quote: (text: string) => string): string {
    return isBareName(name) && this.valueName(name) === name ? name : quote(name);
  }

  spellNode(name: string, quote: (text: string) => string): string {
    const isExact = (word: string): boolean =>
      (isBareName(word) || isPath(word)) && !LIKE_AN_ID.test(word) && this.nodeName(word) === name;
    return (this.exporter && name.includes("/") ? this.spellings(name).find(isExact) : undefined) ?? quote(name);
  }

  /** Nothing for a word that is a whole name. */
  private expand(word: string): string | undefined {
    if (!word.includes("/"))
      return this.prefix && this.exporter?.localWord?.test(word) ? this.prefix + word : undefined;
    if (word.startsWith("/")) return word;
    let [prefix, rest] = [this.prefix, word.startsWith("./") ? word.slice(2) : word];
    for (; rest.startsWith("../"); rest = rest.slice(3)) prefix = parentOf(prefix);
    return prefix + rest;
  }

  /** The ways to write `path` from here, the best first. */
  private spellings(path: string): string[] {
    let [prefix, levels] = [this.prefix, 0];
    for (; !path.startsWith(prefix); levels++) prefix = parentOf(prefix);
    const relative = "../".repeat(levels) + path.slice(prefix.length);
    if (levels === 0) return [relative, `./${relative}`];
    return levels > MAX_LEVELS_UP || path.length <= relative.length ? [path, relative] : [relative];
  }
}

/** The scope of ONNX's own syntax, and of a view's first version. */
export const fullNames = new ModuleScope(undefined);

function isWeightWord(word: string): boolean {
  return word.startsWith(".") && !word.includes("/");
}

function parentOf(prefix: string): string {
  return prefix.length <= 1 ? "" : prefix.slice(0, prefix.lastIndexOf("/", prefix.length - 2) + 1);
}

/** A module as PyTorch names it. TorchScript's paths repeat a list's name in its members, as in `layer4/layer4.1`. */
export function dottedPath(segments: readonly string[]): string {
  return segments.filter((name, index) => name !== "" && !segments[index + 1]?.startsWith(`${name}.`)).join(".");
}
