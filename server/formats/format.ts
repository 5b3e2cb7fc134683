import { extname } from "node:path";

/** The two forms that protobuf itself gives a model as text. */
export type ProtoForm = "json" | "textproto";
export type Format = "binary" | "text" | ProtoForm;

/** As in the `onnx` Python package. */
const formatOfEnding = new Map<string, Format>([
  [".onnxtxt", "text"],
  [".onnxtext", "text"],
  [".json", "json"],
  [".onnxjson", "json"],
  [".txtpb", "textproto"],
  [".textproto", "textproto"],
  [".prototxt", "textproto"],
  [".pbtxt", "textproto"],
]);

export function formatOf(path: string): Format {
  return formatOfEnding.get(extname(path).toLowerCase()) ?? "binary";
}

export function isProtoForm(format: Format): format is ProtoForm {
  return format === "json" || format === "textproto";
}

/** A file of the user's own rules is in ONNX's text syntax, but is no model. */
export function isRulesFile(path: string): boolean {
  return extname(path).toLowerCase() === ".onnxrules";
}
