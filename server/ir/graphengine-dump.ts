import type { Model } from "./model";

/** The metadata entry that the reader gives a dump of GraphEngine. It stays with the model in its text view. */
export const DUMP_MARK = ["graphwright.read_from", "GraphEngine dump"] as const;

/** Such a dump only borrows ONNX's messages. It is read and drawn, and never judged by ONNX's rules, changed or written. */
export function isGraphEngineDump({ metadata }: Model): boolean {
  return metadata.some(([key, value]) => key === DUMP_MARK[0] && value === DUMP_MARK[1]);
}
