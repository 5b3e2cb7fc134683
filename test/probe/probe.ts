// Compares a target's table with its real back end, on generated cases and on whole models.
// docs/contributing/benchmarks.md has the method.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { joined } from "../../server/formats/binary/output";
import { encodeModel } from "../../server/formats/binary/write-model";
import { loadModel } from "../../server/formats/load";
import { saveModel } from "../../server/formats/save/save-model";
import type { Model } from "../../server/ir/model";
import { allNodes } from "../../server/ir/walk";
import { fixableSymbols } from "../../server/rewrite/interface/fix-dimensions";
import { loadTarget } from "../../server/targets/load";
import { parse } from "../support/models";
import { type Answer, Oracle, probeFolder, type Question } from "./back-end";
import { backEnds, reference } from "./back-ends";
import { caseModel, nameNodes } from "./case-model";
import { difference, type Outcome, placesOf, predictions } from "./compare";
import { runAtSizes } from "./fit";

export interface Comparison {
  /** The case's line, or the node's operator and output. */
  subject: string;
  /** It is absent if the back end says nothing about the node, as when the runtime removes it. */
  real: Outcome | undefined;
  predicted: Outcome;
  agrees: boolean;
  areNumbersCompared?: boolean;
  /** The back end's reason, and the table's. */
  detail: string;
  causes: string[];
}

/** The runtime gives this error for a node that no provider takes, the CPU's included. */
const NO_KERNEL = /(?:Could not find an implementation|Provider type) for .* node with name '(.*?)'/;
const INVALID = /INVALID_GRAPH|INVALID_ARGUMENT|Type Error|InferenceError/;

/** A size for each of the symbols in the models' inputs. */
const sizeFor = (symbol: string) => (/batch/.test(symbol) ? 1 : /height|width/.test(symbol) ? 64 : 16);

/** The model with fixed sizes, simplified, and with names for its nodes. It is made once, so that answers stay cached. */
async function prepared(source: string) {
  const path = join(probeFolder, "models", source.split(/[\\/]/).slice(-2).join("-"));
  if (existsSync(path)) return path;
  const model = loadModel(source);
  const fixDim = Object.fromEntries(fixableSymbols(model).map((symbol) => [symbol, sizeFor(symbol)]));
  await runAtSizes(model, source, fixDim, [{ pass: "simplify" }]);
  nameNodes(model);
  mkdirSync(join(probeFolder, "models"), { recursive: true });
  saveModel(model, path);
  return path;
}

export class Prober {
  private readonly oracle: Oracle;
  private readonly reference: Oracle;
  private readonly folder = mkdtempSync(join(tmpdir(), "graphwright-probe-"));
  private readonly lacksFallback: boolean;
  private written = 0;

  constructor(
    readonly target: string,
    useCache = true,
  ) {
    this.oracle = new Oracle(backEnds[target], useCache);
    this.lacksFallback = loadTarget(target).definition.lacksFallback ?? false;
    this.reference = new Oracle(reference, useCache);
  }

  /** In the order of the lines. A hundred questions are on their way at a time. */
  async *compareCases(lines: readonly string[]) {
    const started = lines.slice(0, 100).map((line) => this.compareCase(line));
    for (let next = started.length; started.length > 0; next++) {
      yield await started.shift();
      if (next < lines.length) started.push(this.compareCase(lines[next]));
    }
  }

  private async compareCase(line: string): Promise<Comparison> {
    const { filler } = this.oracle.backEnd;
    const made = caseModel(line, filler);
    const { source, model, subject } = made;
    const { predict, isFree } = predictions(model, this.target);
    const { outcome, causes } = predict(subject);
    // A fault of a neighbour shows in the whole model.
    const all = model.graph.nodes.map((node) => predict(node).outcome);
    const predicted = all.includes("fails")
      ? "fails"
      : outcome === "taken" && all.includes("differs")
        ? "differs"
        : outcome;
    const result = (real: Outcome | undefined, detail = "", areNumbersCompared = false): Comparison => {
      const agrees = real === predicted || (real === "taken" && predicted === "differs" && !areNumbersCompared);
      return { subject: line, real, predicted, agrees, areNumbersCompared, detail, causes };
    };

    if (isFree(subject)) return result(undefined, "We expect the runtime to remove the node.");
    const answer = await this.ask(this.oracle, made);
    const lacking = NO_KERNEL.exec(answer.error ?? "")?.[1];
    if (lacking !== undefined && this.lacksFallback) return result("fails", answer.error);
    if (lacking !== undefined) return result(lacking === subject.name ? "refused" : undefined, answer.error);
    const places = this.placesOf(model, answer);
    // An operator that the runtime expands counts by its parts.
    const place = places.get(subject.name) ?? places.get("");
    if (place?.isTaken === false) return result("refused", place.reason ?? "");
    if (!place && !answer.error) return result(undefined, "The runtime removes the node.");

    const right = await this.ask(this.reference, filler ? caseModel(line) : made);
    if (answer.error)
      return result(
        right.error && (INVALID.test(right.error) || (right.error === answer.error && !this.lacksFallback))
          ? undefined
          : "fails",
        answer.error,
      );
    if (!right.outputs || /Random|Bernoulli|Multinomial/.test(source.operator)) return result("taken");
    // Equal elements may come in either order, so their indices prove nothing.
    const outputs = source.operator === "TopK" ? right.outputs.slice(0, 1) : right.outputs;
    const quantization =
      source.outputQuantization ?? (/QLinear/.test(source.operator) ? source.inputs[0].type : undefined);
    const found = outputs.map((output, index) => difference(output, answer.outputs[index], quantization));
    return result(found.some(Boolean) ? "differs" : "taken", found.find(Boolean), true);
  }

  async compareModel(source: string) {
    const path = await prepared(source);
    const answer = await this.oracle.ask(readFileSync(path), () => path, undefined, 1800);
    return this.compareNodes(basename(source, ".onnx"), loadModel(path), answer);
  }

  async comparePattern(name: string, text: string) {
    const model = parse(text);
    nameNodes(model);
    return this.compareNodes(name, model, await this.ask(this.oracle, { model }));
  }

  /** Models are loaded and not run, so a node counts as taken wherever the back end places it on its device. */
  private compareNodes(name: string, model: Model, answer: Answer) {
    const { predict, isFree, partitions } = predictions(model, this.target);
    const places = this.placesOf(model, answer);
    const unseen = this.oracle.backEnd.isOfKernels ? ["differs", "fails"] : ["differs"];
    const nodes = allNodes(model).flatMap((node): Comparison[] => {
      const place = places.get(node.name);
      if (!place || isFree(node) || model.functionCalledBy(node)) return [];
      const { outcome, causes } = predict(node);
      // A plan counts a Loop on the CPU as one step, but such a back end still places the body's nodes one by one.
      const isInBody = this.oracle.backEnd.isOfKernels && node.graph.parent && causes.length === 0;
      const predicted = isInBody ? "taken" : outcome;
      const real = place.isTaken ? "taken" : "refused";
      const agrees = predicted === real || (real === "taken" && unseen.includes(predicted));
      return [{ subject: `${node.opType} ${node.name}`, real, predicted, agrees, detail: place.reason ?? "", causes }];
    });
    const isFailureExpected = allNodes(model).some((node) => /fails|differs/.test(predict(node).outcome));
    return {
      name,
      nodes,
      error: answer.error,
      isFailureExpected,
      partitions,
      realPartitions: answer.partitions,
    };
  }

  /** A back end without a fallback takes every node of a model that it loads. */
  private placesOf(model: Model, answer: Answer) {
    return placesOf(this.lacksFallback ? { accepted: allNodes(model).map(({ name }) => name) } : answer);
  }

  close() {
    this.oracle.close();
    this.reference.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private ask(oracle: Oracle, { model, feeds }: { model: Model; feeds?: Question["feeds"] }): Promise<Answer> {
    const bytes = joined(encodeModel(model, () => undefined));
    const path = join(this.folder, `${this.written++}.onnx`);
    return oracle.ask(bytes, () => (writeFileSync(path, bytes), path), feeds, 120);
  }
}
