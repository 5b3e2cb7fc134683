import type { Uri } from "vscode";
import { VIEW_SCHEME, VIEW_SUFFIX } from "../server/messages";

export function isBinaryModel(uri: Uri): boolean {
  return /\.onnx$/i.test(uri.path);
}

export function viewOf(model: Uri): Uri {
  return model.with({ scheme: VIEW_SCHEME, path: model.path + VIEW_SUFFIX, query: "", fragment: "" });
}

/** The file behind a URI of the view's scheme. The Save As dialog also makes such URIs, without the suffix. */
export function fileOf(view: Uri): Uri {
  const path = view.path.endsWith(VIEW_SUFFIX) ? view.path.slice(0, -VIEW_SUFFIX.length) : view.path;
  const file = view.with({ scheme: "file", path });
  return isBinaryModel(file) ? file : view.with({ scheme: "file" });
}
