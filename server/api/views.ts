// What scripts see of a model. A view reads the IR when it is asked, and has no way to change it.
import { inspect } from "node:util";
import { currentShapes } from "../analysis/current-shapes";
import { storedTensor } from "../analysis/literals";
import { declarableType, type Shapes } from "../analysis/shapes";
import { printType } from "../formats/text/print-type";
import type { Graph } from "../ir/graph";
import type { Model } from "../ir/model";
import { canonicalDomain, type Node, operatorName } from "../ir/node";
import type { Value } from "../ir/value";
import { toPlainAttribute, toPlainTensor } from "./data";
import type * as Api from "./graphwright";

/** Makes one view for each item, so that scripts can compare them with `===`. */
export class ViewTable<Item extends object, View extends object> {
  private readonly views = new WeakMap<Item, View>();
  private readonly items = new WeakMap<object, Item>();

  constructor(private readonly create: (item: Item) => View) {}

  readonly viewOf = (item: Item): View => {
    const view = this.views.get(item) ?? this.create(item);
    this.views.set(item, view);
    this.items.set(view, item);
    return view;
  };

  itemOf(view: object): Item | undefined {
    return this.items.get(view);
  }
}

/** Lets `console.log` show `describe()`, where it would list only the names of getters. */
const shownAs = <View extends object>(describe: () => string, view: View): View =>
  Object.freeze(Object.defineProperty(view, inspect.custom, { value: describe }));

export class Views {
  readonly graphs = new ViewTable((graph: Graph) => graphView(graph, this));
  readonly nodes = new ViewTable((node: Node) => nodeView(node, this));
  readonly values = new ViewTable((value: Value) => valueView(value, this));
  /** While the model is edited, these shapes are kept up to date, since inferring all again after each change is slow. */
  shapesWhileEdited: Shapes | undefined;
  readonly modelView: Api.Model;

  constructor(readonly model: Model) {
    this.modelView = modelView(model, this);
  }

  get shapes(): Shapes {
    return this.shapesWhileEdited ?? currentShapes(this.model);
  }
}

function modelView(model: Model, { graphs }: Views): Api.Model {
  return shownAs(() => `Model ${model.graph.name}`, {
    get irVersion() {
      return model.irVersion;
    },
    get opsets() {
      return Object.fromEntries(model.opsets.map(({ domain, version }) => [canonicalDomain(domain), version]));
    },
    get metadata() {
      return Object.fromEntries(model.metadata);
    },
    get graph() {
      return graphs.viewOf(model.graph);
    },
    get functions() {
      return Object.fromEntries(model.functions.map((fn) => [operatorName(fn), graphs.viewOf(fn.body)]));
    },
  });
}

function graphView(graph: Graph, { nodes, values }: Views): Api.Graph {
  return shownAs(() => `Graph ${graph.name}`, {
    name: graph.name,
    get inputs() {
      return graph.inputs.map(({ value }) => values.viewOf(value));
    },
    get outputs() {
      return graph.outputs.map(({ value }) => values.viewOf(value));
    },
    get initializers() {
      return Array.from(graph.initializers, values.viewOf);
    },
    get nodes() {
      return graph.nodes.map(nodes.viewOf);
    },
  });
}

function nodeView(node: Node, { graphs, values }: Views): Api.Node {
  const names = (ports: Node["inputs"]): string => ports.map((value) => value?.name ?? '""').join(", ");
  return shownAs(() => `${names(node.outputs)} = ${operatorName(node)} (${names(node.inputs)})`, {
    name: node.name,
    opType: node.opType,
    domain: canonicalDomain(node.domain),
    get inputs() {
      return node.inputs.map((value) => value && values.viewOf(value));
    },
    get outputs() {
      return node.outputs.map((value) => value && values.viewOf(value));
    },
    get attributes() {
      const entries = node.attributes.map(
        (each) => [each.name, each.kind === "graph" ? graphs.viewOf(each.value) : toPlainAttribute(each)] as const,
      );
      return Object.fromEntries(entries);
    },
  });
}

function valueView(value: Value, views: Views): Api.Value {
  const type = (): ReturnType<typeof declarableType> => declarableType(views.shapes.typeOf(value));
  return shownAs(() => `${printType(type())} ${value.name}`, {
    get name() {
      return value.name;
    },
    get type() {
      return views.shapes.elementTypeOf(value);
    },
    get shape() {
      const inferred = type();
      return inferred.kind === "tensor" ? inferred.shape : undefined;
    },
    get producer() {
      return value.producer && views.nodes.viewOf(value.producer);
    },
    get readers() {
      return value.readers.map(views.nodes.viewOf);
    },
    read() {
      const tensor = storedTensor(value);
      return tensor && toPlainTensor(tensor);
    },
  });
}
