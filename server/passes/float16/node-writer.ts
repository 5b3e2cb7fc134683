import { attribute, type Attribute } from "../../ir/attribute";
import type { Editor, InsertionPoint } from "../../ir/editor";
import { elementInfo, type ElementType } from "../../ir/element-type";
import type { Node } from "../../ir/node";
import { Tensor } from "../../ir/tensor";
import type { Value } from "../../ir/value";
import { importStandardDomain } from "./convert";

/** Adds nodes one after another at a place, in a copy that is only run. A number stands for a float scalar. */
export class NodeWriter {
  constructor(
    private readonly editor: Editor,
    private place: InsertionPoint,
  ) {}

  op(opType: string, inputs: readonly (Value | Tensor | number)[], ...attributes: readonly Attribute[]): Value {
    return this.add({ opType, domain: "", attributes }, inputs);
  }

  /** The operator of `node`, with its attributes, on other inputs. */
  like({ opType, domain, attributes }: Node, inputs: readonly Value[]): Value {
    return this.add({ opType, domain, attributes }, inputs);
  }

  /** With `result`, it defines that value, which has lost its producer. */
  cast(input: Value, to: ElementType, result?: Value): Value {
    return this.add(
      { opType: "Cast", domain: "", attributes: [attribute.int("to", elementInfo(to).code)] },
      [input],
      result,
    );
  }

  /** How many elements `whole` has for each of `part`. */
  sizeRatio(whole: Value, part: Value): Value {
    return this.op(
      "Div",
      [whole, part].map((value) => this.cast(this.op("Size", [value]), "float")),
    );
  }

  constant(source: Tensor | number): Value {
    const tensor = source instanceof Tensor ? source : Tensor.of("float", [], Float32Array.of(source));
    return this.op("Constant", [], attribute.tensor("value", tensor));
  }

  private add(
    operator: Pick<Node, "opType" | "domain" | "attributes">,
    operands: readonly (Value | Tensor | number)[],
    result?: Value,
  ): Value {
    const inputs = operands.map((each) =>
      each instanceof Tensor || typeof each === "number" ? this.constant(each) : each,
    );
    const { editor, place } = this;
    const graph = "endOf" in place ? place.endOf : "after" in place ? place.after.graph : place.before.graph;
    importStandardDomain(editor, graph);
    const output = result ?? editor.newValue(graph, "gw_added");
    this.place = { after: editor.addNode({ ...operator, inputs, outputs: [output] }, place) };
    return output;
  }
}
