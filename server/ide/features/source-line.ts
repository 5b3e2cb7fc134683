// The line of Python from which PyTorch's exporters made a node.
import { dirname, isAbsolute, resolve, win32 } from "node:path";
import { URI } from "vscode-uri";
import { docStringOf, metadataOf } from "../../formats/binary/kept-fields";
import type { Node } from "../../ir/node";
import { modelPathOf } from "../document-uri";
import { code, escapeMarkdown, shortened } from "../markdown";

interface Frame {
  readonly path: string;
  readonly line: string;
  readonly statement: string | undefined;
}

/** Python's own form, with the innermost frame last. The dynamo exporter writes it. */
const TRACEBACK_FRAME = /^ *File "(.{1,1000}?)", line (\d{1,9})\b.*(?:\n {4}(.*))?/gm;
/** `path(12): forward`, with the innermost frame first. The TorchScript exporter writes it. */
const TRACED_FRAME = /^(.{1,1000}?\.py)\((\d{1,9})\): /gm;
const IN_PYTORCH = /(^|[\\/])torch[\\/]|^</;

function framesIn(trace: string, pattern: RegExp): Frame[] {
  return Array.from(trace.matchAll(pattern), ([, path = "", line = "", statement]) => ({ path, line, statement }));
}

/** The innermost frame in the user's own code, since every `Linear` ends in the same line of PyTorch. */
function frameOf(node: Node): Frame | undefined {
  const trace = metadataOf(node).get("pkg.torch.onnx.stack_trace") ?? docStringOf(node);
  const frames = [...framesIn(trace, TRACED_FRAME), ...framesIn(trace, TRACEBACK_FRAME).reverse()];
  return frames.find(({ path }) => !IN_PYTORCH.test(path)) ?? frames[0];
}

/** The path is the model's word, so it never leads to another host. A relative one starts at the model's folder. */
function linkTo({ path, line }: Frame, documentUri: string): string | undefined {
  const model = modelPathOf(documentUri);
  const isElsewhere = /^[\\/]{2}|^\w{2,}:/.test(path) || (win32.isAbsolute(path) && !isAbsolute(path));
  if (isElsewhere || (model === undefined && !isAbsolute(path))) return undefined;
  return URI.file(resolve(dirname(model ?? path), path))
    .with({ fragment: `L${line}` })
    .toString();
}

/** Markdown. */
export function sourceLineOf(node: Node, documentUri: string): string | undefined {
  const frame = frameOf(node);
  if (!frame) return undefined;
  const place = escapeMarkdown(`${shortened(win32.basename(frame.path), 60)}:${frame.line}`);
  const link = linkTo(frame, documentUri);
  const statement = frame.statement?.trim();
  return `From ${link ? `[${place}](${link})` : place}${statement ? ` ${code(shortened(statement, 60))}` : ""}`;
}
