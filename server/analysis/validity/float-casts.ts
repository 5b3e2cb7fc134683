// Faults that converters to float16 leave behind, and their fixes.
import { attribute } from "../../ir/attribute";
import type { Editor } from "../../ir/editor";
import { elementInfo, type ElementType } from "../../ir/element-type";
import { type Node, operatorName } from "../../ir/node";
import type { Value } from "../../ir/value";
import { listed, quoted } from "../../ir/wording";
import { type OperatorSchema, parameterAt } from "../../ops/schemas";
import type { Shapes } from "../shapes";
import type { Conflict } from "../shapes/conflict";
import { isEnforced } from "./conflicts";
import type { Fix, Report } from "./report";

const isEitherFloat = (type: ElementType | undefined): type is ElementType => type === "float" || type === "float16";
const to = (type: ElementType): ReturnType<typeof attribute.int> => attribute.int("to", elementInfo(type).code);

export function retargeting(cast: Node, type: ElementType): Fix {
  return {
    title: `Make the Cast give ${type}`,
    followsConversion: true,
    apply: (editor) => editor.setAttribute(cast, to(type)),
  };
}

/**
 * Reports each `Cast` to one float type whose result is declared as the other. A converter has changed every declaration
 * and forgotten the attribute, so what follows from the `Cast` is no fault of its own.
 */
export function reportStaleCasts(report: Report, shapes: Shapes, conflicts: readonly Conflict[]): void {
  const stale = conflicts.flatMap((conflict) => {
    if (conflict.kind !== "declared-type" || !("declaration" in conflict)) return [];
    const { declaration, inferred } = conflict;
    const { value, type } = declaration;
    const cast = value.producer?.is("Cast") && value.producer.attribute("to")?.kind === "int" && value.producer;
    if (!cast || type?.kind !== "tensor" || inferred.kind !== "tensor") return [];
    const [declared, given] = [type.elementType, inferred.elementType];
    if (!isEitherFloat(declared) || !isEitherFloat(given)) return [];
    // Where the readers get the Cast's type from elsewhere too, it is the declaration that is stale.
    const partners = value.readers.flatMap(({ inputs }) => inputs).filter((input) => input && !input.producer);
    const isConfirmed = partners.some((input) => input && shapes.elementTypeOf(input) === given);
    return isConfirmed ? [] : [{ declaration, cast, declared, given }];
  });
  for (const { declaration, cast, declared, given } of stale) {
    report.add("declared-type", {
      cause: "cast",
      message: `The Cast ${quoted(cast.label)} gives ${given}, but its result is declared as ${declared}.`,
      subjects: [{ kind: "attribute", node: cast, name: "to" }],
      tolerated: !isEnforced(report.model, declaration),
      fix: retargeting(cast, declared),
    });
    report.doubtTypes(cast.outputs, (_, result) => !result.producer?.is("Cast"));
  }
}

function addCast(
  editor: Editor,
  node: Node,
  side: "before" | "after",
  input: Value,
  output: Value,
  type: ElementType,
): void {
  const place = side === "before" ? { before: node } : { after: node };
  editor.addNode({ opType: "Cast", inputs: [input], outputs: [output], attributes: [to(type)] }, place);
}

/** Gives a node float32 wherever its operator takes that and no float16. Its results keep their type. */
export function widening(node: Node, schema: OperatorSchema, shapes: Shapes): Fix | undefined {
  const inputs = node.inputs.flatMap((value, index): [number, Value][] => {
    const allowed = parameterAt(schema.inputs, index)?.allowedTypes;
    const needsFloat = allowed?.has("tensor(float)") && !allowed.has("tensor(float16)");
    return value && needsFloat && shapes.elementTypeOf(value) === "float16" ? [[index, value]] : [];
  });
  const variables = new Set(inputs.map(([index]) => parameterAt(schema.inputs, index)?.type));
  const outputs = node.outputs.flatMap((value, index): [number, Value][] =>
    value && variables.has(parameterAt(schema.outputs, index)?.type) && shapes.elementTypeOf(value) === "float16"
      ? [[index, value]]
      : [],
  );
  if (inputs.length === 0) return undefined;
  const names = listed([...new Set(inputs.map(([, { name }]) => quoted(name)))]);
  return {
    title: outputs.length > 0 ? `Compute ${quoted(operatorName(node))} in float` : `Cast ${names} to float`,
    followsConversion: true,
    apply(editor) {
      for (const [index, value] of inputs) {
        const wide = editor.newValue(node.graph, `${value.name}_float`);
        addCast(editor, node, "before", value, wide, "float");
        editor.setInput(node, index, wide);
      }
      for (const [index, value] of outputs) {
        const wide = editor.newValue(node.graph, `${value.name}_float`);
        editor.setOutputs(node, node.outputs.with(index, wide));
        addCast(editor, node, "after", wide, value, "float16");
      }
    },
  };
}
