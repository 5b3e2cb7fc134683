// Brings two models to the same opsets and IR version, and keeps their functions apart.

import type { Editor } from "../../ir/editor";
import { messageOf, UserError } from "../../ir/errors";
import type { Model } from "../../ir/model";
import { canonicalDomain, operatorName } from "../../ir/node";
import { allNodes } from "../../ir/walk";
import { quoted } from "../../ir/wording";
import { schemaAt } from "../../ops/schemas";
import { convertOpset, OLDEST_DESTINATION } from "../opset";

/** `second` is a private copy. It gives notes for the user. */
export function alignHeaders(first: Editor, second: Editor): string[] {
  const notes = alignStandardOpsets(first, second);
  for (const { domain, version } of second.model.opsets) {
    const own = first.model.opset(domain) ?? version;
    if (own !== version) requireSameOperators(own < version ? first.model : second.model, domain, [own, version]);
    first.setOpset(first.model, domain, Math.max(own, version));
  }
  const irVersion = Math.max(first.model.irVersion, second.model.irVersion);
  for (const editor of [first, second]) editor.raiseIrVersion(irVersion);
  renameClashingFunctions(first.model, second);
  return notes;
}

/** The older model moves up. If it cannot, the newer one moves down. */
function alignStandardOpsets(first: Editor, second: Editor): string[] {
  const versions = [first, second].flatMap(({ model }) => model.opset() ?? []);
  const [low, high] = [Math.min(...versions), Math.max(...versions)];
  if (versions.length < 2 || low === high) return [];
  const moveTo = (version: number): string[] =>
    [first, second].flatMap((editor) => {
      const from = editor.model.opset();
      if (from === version) return [];
      convertOpset(editor, version);
      return `Moved the ${editor === first ? "first" : "second"} model from opset ${from ?? 0} to ${version}.`;
    });
  const reasons: string[] = [];
  for (const version of new Set([high, low].map((each) => Math.max(each, OLDEST_DESTINATION)))) {
    try {
      return moveTo(version);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      reasons.push(messageOf(error));
    }
  }
  throw new UserError(
    `The models have the opsets ${versions.join(" and ")}, and cannot be brought to one.\n${reasons.join("\n")}`,
  );
}

/** Only the standard domain can be converted. In any other, the older model's operators must not have changed. */
function requireSameOperators(older: Model, domain: string, versions: readonly [number, number]): void {
  const changed = allNodes(older).find((node) => {
    if (canonicalDomain(node.domain) !== canonicalDomain(domain) || older.functionCalledBy(node)) return false;
    const [a, b] = versions.map((version) => schemaAt(node.opType, domain, version));
    return !a || a !== b;
  });
  if (!changed) return;
  throw new UserError(
    `The models import ${quoted(domain)} at the versions ${versions.join(" and ")}, in which ${quoted(changed.opType)} may differ.`,
  );
}

function renameClashingFunctions(first: Model, second: Editor): void {
  const { model } = second;
  const taken = new Set([...first.functions, ...allNodes(first)].map(operatorName));
  const nodes = allNodes(model);
  for (const fn of model.functions.filter((each) => taken.has(operatorName(each)))) {
    const { opType, domain, overload } = fn;
    const calls = nodes.filter((node) => model.functionCalledBy(node) === fn);
    let renamed = { opType, domain, overload };
    for (let suffix = 2; taken.has(operatorName(renamed)) || model.functionCalledBy(renamed); suffix++) {
      renamed = { ...renamed, opType: `${opType}_${suffix}` };
    }
    model.unlinkFunction(fn);
    model.linkFunction(Object.assign(fn, renamed));
    for (const call of calls) second.setOperator(call, renamed);
  }
}
