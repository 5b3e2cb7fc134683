import { currentShapes } from "../../analysis/current-shapes";
import { storedTensor } from "../../analysis/literals";
import { attribute } from "../../ir/attribute";
import type { Editor } from "../../ir/editor";
import { groupBy } from "../../ir/group-by";
import type { Model } from "../../ir/model";
import type { Node } from "../../ir/node";
import type { Value } from "../../ir/value";
import { allGraphs } from "../../ir/walk";
import { commit } from "../commit";
import { Context } from "../context";
import { Facts } from "../facts";
import { planOf } from "../plan";
import { offer } from "../rule";
import { externalSources } from "./patterns";
import { replacementOf } from "./remedies";
import { faultsAt, faultsOfOperator, type Occurrence, type RuntimeFault } from "./table";
import { RuntimeView } from "./view";

/**
 * A rewrite can lead into a fault from afar, as by making a Pad's amounts constant, and it may take several to do so.
 * So the model is searched before and after all of them. A fault that it had before is the runtime's own doing, and stays.
 */
export class FaultWatch {
  /** By node and by first output, since a rewrite may keep either. */
  private readonly known = new Map<Node | Value | undefined, RuntimeFault[]>();
  private readonly revision: number;

  constructor(
    model: Model,
    private readonly isExact = false,
  ) {
    this.revision = model.revision;
    const view = new RuntimeView(model, currentShapes(model), false, isExact);
    for (const { fault, node } of faultsIn(view, ({ restsOnShapes }) => !restsOnShapes)) {
      for (const key of [node, node.outputs[0]]) this.known.set(key, [...(this.known.get(key) ?? []), fault]);
    }
  }

  /** Applies the remedy of each new fault, and returns those that only refusing could have avoided. */
  stepAround(editor: Editor): Occurrence[] {
    const { model } = editor;
    if (model.revision === this.revision) return [];
    const view = new RuntimeView(model, currentShapes(model), true, this.isExact);
    const found = faultsIn(view).filter(
      ({ fault, node }) => ![node, node.outputs[0]].some((key) => this.known.get(key)?.includes(fault)),
    );
    const withRemedy = (remedy: RuntimeFault["remedy"]): Occurrence[] =>
      found.filter(({ fault }) => fault.remedy === remedy);
    for (const { node, index } of withRemedy("store")) {
      for (const source of externalSources(node, index, view)) storeInModel(editor, source);
    }
    replaceNodes(editor, [...withRemedy("copy"), ...withRemedy("slice"), ...withRemedy("broadcast")], view);
    return withRemedy("refuse");
  }
}

function faultsIn(view: RuntimeView, isWanted: (fault: RuntimeFault) => boolean = () => true): Occurrence[] {
  const found: Occurrence[] = [];
  const byOperator = new Map<string, readonly RuntimeFault[]>();
  for (const graph of allGraphs(view.model)) {
    for (let node = graph.first; node; node = node.next) {
      let faults = byOperator.get(node.opType);
      if (!faults) byOperator.set(node.opType, (faults = faultsOfOperator(node.opType).filter(isWanted)));
      if (faults.length > 0) found.push(...faultsAt(node, view, faults));
    }
  }
  return found;
}

function storeInModel(editor: Editor, value: Value): void {
  const tensor = storedTensor(value)?.with({ external: undefined });
  if (tensor && value.producer) editor.setAttribute(value.producer, attribute.tensor("value", tensor));
  else if (tensor) editor.setInitializer(value, tensor);
}

function replaceNodes(editor: Editor, occurrences: readonly Occurrence[], { model, shapes }: RuntimeView): void {
  if (occurrences.length === 0) return;
  const facts = new Facts(model, shapes, []);
  for (const [graph, inGraph] of groupBy(occurrences, ({ node }) => node.graph)) {
    const context = new Context(facts, graph);
    for (const [node, atNode] of groupBy(inGraph, (occurrence) => occurrence.node)) {
      commit(
        editor,
        planOf(node, offer("Step around the fault", replacementOf(node, atNode, context)), context),
        context,
      );
    }
  }
}
