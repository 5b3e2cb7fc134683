import { attribute } from "../../../ir/attribute";
import { Editor } from "../../../ir/editor";
import { bytesOf } from "../../../ir/elements";
import { required } from "../../../ir/errors";
import { Model } from "../../../ir/model";
import { tensorType } from "../../../ir/type";
import { viewAs } from "../../../ops/kernels/numbers";
import type { Data } from "../../../runtime/messages";
import type { Session, SessionSetup } from "../../../runtime/session";
import { type Matrix, transposed, zeros } from "./matrix";

/** A depthwise convolution has thousands of matrices this narrow, and a message for each would cost more than it saves. */
const FEW_COLUMNS = 25;

/** Products of matrices, which the runtime computes many times faster than JavaScript does. */
export class Arithmetic {
  private readonly products: Session;
  private readonly squares: Session;

  /** Each call replaces the model that the sessions' runtime holds. */
  constructor(open: (setup: SessionSetup) => Session) {
    this.products = open({ model: gemmOf(["a", "b"], "transB"), fetched: ["y"] });
    this.squares = open({ model: gemmOf(["a", "a"], "transA"), fetched: ["y"] });
  }

  /** A·Bᵀ. */
  timesTransposed(a: Matrix, b: Matrix): Promise<Matrix> {
    return run(this.products, { a, b });
  }

  /** Aᵀ·A. */
  gram(a: Matrix): Promise<Matrix> {
    return a.columns > FEW_COLUMNS ? run(this.squares, { a }) : Promise.resolve(narrowGram(a));
  }
}

function narrowGram(matrix: Matrix): Matrix {
  const { rows: size, columns: length, data } = transposed(matrix);
  const gram = zeros(size, size);
  for (let row = 0; row < size; row++) {
    for (let column = 0; column <= row; column++) {
      let sum = 0;
      for (let at = 0; at < length; at++) sum += (data[row * length + at] ?? 0) * (data[column * length + at] ?? 0);
      gram.data[row * size + column] = gram.data[column * size + row] = sum;
    }
  }
  return gram;
}

async function run(session: Session, inputs: Readonly<Record<string, Matrix>>): Promise<Matrix> {
  const dataOf = ({ rows, columns, data }: Matrix): Data => ({
    type: "float",
    dims: [rows, columns],
    bytes: bytesOf(data),
  });
  const results = await session.run(new Map(Object.entries(inputs).map(([name, matrix]) => [name, dataOf(matrix)])));
  const result = results.get("y");
  const { dims, bytes } = required(result?.type === "float" ? result : undefined, "a product of matrices");
  return { rows: dims[0] ?? 0, columns: dims[1] ?? 0, data: viewAs(Float32Array, bytes) };
}

function gemmOf(names: readonly string[], transposition: string): Model {
  const model = Object.assign(new Model(), { irVersion: 8, opsets: [{ domain: "", version: 13 }] });
  const { graph } = model;
  const editor = new Editor(model);
  graph.name = "product";
  const values = new Map(Array.from(new Set(names), (name) => [name, editor.newValue(graph, name)]));
  const [result, type] = [editor.newValue(graph, "y"), tensorType("float", undefined)];
  for (const value of values.values()) editor.addDeclaration("input", graph, value, type);
  const inputs = names.map((name) => values.get(name));
  const attributes = [attribute.int(transposition, 1)];
  editor.addNode({ opType: "Gemm", inputs, outputs: [result], attributes }, { endOf: graph });
  editor.addDeclaration("output", graph, result, type);
  return model;
}
