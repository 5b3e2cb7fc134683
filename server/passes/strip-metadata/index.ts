import type { Attribute } from "../../ir/attribute";
import type { Editor } from "../../ir/editor";
import { atNode, atValue, CodeTable, type Finding, type Subject } from "../../ir/finding";
import type { Model } from "../../ir/model";
import { Tensor } from "../../ir/tensor";
import { allGraphs } from "../../ir/walk";
import { counted, formatBytes, grouped, listed, quoted } from "../../ir/wording";
import { RECORD_KEY } from "../../rewrite/interface/record";
import { toggle } from "../options/option";
import { definePass } from "../pass";
import type { PassResult } from "../result";
import {
  DOC_STRING,
  firstPathInExtras,
  lossesAmong,
  lossesIn,
  removableBytes,
  strippedEntries,
  strippedExtras,
  type Tags,
  tagsOf,
} from "./fields";
import { firstPathIn } from "./paths";

const TITLE = "Strip the stack traces, doc strings and file paths";

const WHOLE: Subject = { kind: "model" };
const MAX_KINDS_SHOWN = 8;

const codes = new CodeTable("strip-metadata", {
  "exporter-paths": {
    kind: "offer",
    severity: "info",
    summary:
      "Stack traces, doc strings or metadata hold file paths of the exporting machine, which every user of the model can read.",
  },
});

interface KeptFields {
  readonly extras: Uint8Array;
  readonly tags: Tags;
  readonly subject: Subject;
}

/** The fields that the IR keeps as bytes, of every item that has any. */
function keptFieldsIn(model: Model): KeptFields[] {
  const found: KeptFields[] = [];
  const add = (extras: Uint8Array | undefined, tags: Tags, subject: Subject): void => {
    if (extras) found.push({ extras, tags, subject });
  };
  add(model.extras, tagsOf.model, WHOLE);
  for (const fn of model.functions) add(fn.extras, tagsOf.function, { kind: "function", fn });
  for (const graph of allGraphs(model)) {
    add(graph.extras, tagsOf.graph, WHOLE);
    for (let node = graph.first; node; node = node.next) {
      const subject = atNode(node);
      add(node.extras, tagsOf.node, subject);
      for (const attribute of node.attributes) {
        add(attribute.extras, tagsOf.attribute, subject);
        if (attribute.kind === "tensor") add(attribute.value.extras, tagsOf.tensor, subject);
      }
    }
    for (const declaration of [...graph.inputs, ...graph.outputs, ...graph.valueInfos]) {
      add(declaration.extras, tagsOf.declaration, { kind: "declaration", declaration });
    }
    for (const value of graph.initializers) add(value.tensor?.extras, tagsOf.tensor, atValue(value));
  }
  return found;
}

const docStringsOf = (model: Model): string[] => [model, ...model.functions].map(({ docString }) => docString);

function inspect(model: Model): Finding[] {
  const inHeader = firstPathIn(
    [...docStringsOf(model), ...model.metadata.flatMap(([key, value]) => (key === RECORD_KEY ? [] : value))].join("\n"),
  );
  const fields = keptFieldsIn(model);
  const holder =
    inHeader === undefined ? fields.find(({ extras, tags }) => firstPathInExtras(extras, tags)) : undefined;
  const path = holder ? firstPathInExtras(holder.extras, holder.tags) : inHeader;
  if (path === undefined) return [];
  const bytes = fields.reduce(
    (sum, { extras, tags }) => sum + removableBytes(extras, tags),
    Buffer.byteLength(docStringsOf(model).join("")),
  );
  return [
    codes.finding("exporter-paths", {
      key: "",
      message: `The model holds file paths of the machine that exported it, such as ${quoted(path)}.`,
      notes: ["Everyone who gets the model can read them. No runtime needs them."],
      subjects: [holder?.subject ?? WHOLE],
      action: { title: TITLE, gain: { bytes } },
    }),
  ];
}

function apply(editor: Editor): PassResult {
  const { model } = editor;
  let [places, bytes] = [0, 0];
  const losses = new Map<string, number>();
  const count = (size: number, lost: readonly string[]): void => {
    [places, bytes] = [places + 1, bytes + size];
    for (const loss of lost) losses.set(loss, (losses.get(loss) ?? 0) + 1);
  };
  const stripped = (extras: Uint8Array | undefined, tags: Tags): Uint8Array | undefined => {
    const result = strippedExtras(extras, tags);
    if (result !== extras) count((extras?.length ?? 0) - (result?.length ?? 0), lossesIn(extras, tags));
    return result;
  };
  const strippedTensor = (tensor: Tensor): Tensor => {
    const extras = stripped(tensor.extras, tagsOf.tensor);
    return extras === tensor.extras ? tensor : tensor.with({ extras });
  };
  const strippedAttribute = (attribute: Attribute): Attribute => {
    const extras = stripped(attribute.extras, tagsOf.attribute);
    const own = extras === attribute.extras ? attribute : { ...attribute, extras };
    const value = own.kind === "tensor" ? strippedTensor(own.value) : undefined;
    return own.kind === "tensor" && value && value !== own.value ? { ...own, value } : own;
  };

  for (const scope of [model, ...model.functions]) {
    editor.setExtras(scope, stripped(scope.extras, scope === model ? tagsOf.model : tagsOf.function));
    if (scope.docString === "") continue;
    count(Buffer.byteLength(scope.docString), [DOC_STRING]);
    editor.setDocString(scope, "");
  }
  const [metadata, lost] = [strippedEntries(model.metadata), lossesAmong(model.metadata)];
  if (lost.length > 0) {
    count(Buffer.byteLength(model.metadata.join()) - Buffer.byteLength(metadata.join()), lost);
    editor.setMetadata(metadata);
  }
  for (const graph of allGraphs(model)) {
    editor.setExtras(graph, stripped(graph.extras, tagsOf.graph));
    for (const node of graph.nodes) {
      editor.setExtras(node, stripped(node.extras, tagsOf.node));
      const attributes = node.attributes.map(strippedAttribute);
      if (attributes.some((attribute, index) => attribute !== node.attributes[index]))
        editor.setAttributes(node, attributes);
    }
    for (const declaration of [...graph.inputs, ...graph.outputs, ...graph.valueInfos]) {
      editor.setExtras(declaration, stripped(declaration.extras, tagsOf.declaration));
    }
    for (const value of graph.initializers) {
      const tensor = value.initializer instanceof Tensor ? strippedTensor(value.initializer) : undefined;
      if (tensor && tensor !== value.initializer) editor.setInitializer(value, tensor);
    }
  }
  const kinds = [...losses].sort(([, a], [, b]) => b - a).map(([loss, times]) => `${loss} (${grouped(times)})`);
  const note = `Removed ${formatBytes(bytes)} from ${counted(places, "place")}: ${listed(kinds, MAX_KINDS_SHOWN)}.`;
  return {
    notes: [places > 0 ? note : "The model has no stack traces, doc strings or file paths."],
    figures: { places, bytes },
  };
}

/**
 * @pass strip-metadata
 * Removes what exporters record about the machine that they ran on, such as stack traces with file paths and user
 * names.
 *
 * - All doc strings go, so move a licence that stands in one to the metadata first.
 * - Stack traces go, as does PyTorch's metadata under `pkg.torch.*`, `pkg.onnxscript.*` and `namespace`. The editor
 *   then finds the modules of a dynamo export by the names of its weights.
 * - Other metadata, such as labels, stays. A file's path in it is cut to the file's name, and a folder's path is
 *   removed.
 * - Names, the values of attributes and training graphs stay as they are.
 */
export const stripMetadata = definePass({
  id: codes.source,
  title: TITLE,
  changes: "nothing",
  keepsPlacement: true,
  options: {
    stripMetadata: toggle({
      help: "Remove stack traces, doc strings and the exporter's file paths.",
      runsPass: "last",
    }),
  },
  codes,
  places: { indivisible: "A path that is left in one place is as public as in all." },
  inspect,
  actions(model) {
    const hasAny =
      docStringsOf(model).some(Boolean) ||
      lossesAmong(model.metadata).length > 0 ||
      keptFieldsIn(model).some(({ extras, tags }) => strippedExtras(extras, tags) !== extras);
    return hasAny ? [{ title: TITLE }] : [];
  },
  apply,
});
