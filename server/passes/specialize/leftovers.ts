import type { Pins } from "../../analysis/pins";
import type { Editor } from "../../ir/editor";
import type { Value } from "../../ir/value";
import { dependenciesOf } from "../../ir/walk";
import { hasSchema } from "../../ops/schemas";

/** Removes those of the values that nothing reads any more, and what only they needed. Unknown operators stay. */
export function removeLeftovers(editor: Editor, values: readonly Value[], pins: Pins): void {
  const isSpare = (value: Value | undefined): boolean => !value || (!value.isUsed && !pins.of(value));
  const pending = [...values];
  for (const value of pending) {
    const { producer, initializer } = value;
    if (!isSpare(value)) continue;
    if (initializer) {
      editor.removeInitializer(value);
      editor.discard(value);
    } else if (producer && !producer.removed && producer.outputs.every(isSpare)) {
      const isKnown = hasSchema(producer.opType, producer.domain);
      if (!isKnown && !editor.model.functionCalledBy(producer)) continue;
      for (const dependency of dependenciesOf(producer)) pending.push(dependency);
      editor.eraseNode(producer);
    }
  }
}
