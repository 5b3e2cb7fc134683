import type { SourceFile } from "../files/source-file";

/** How files that people mistake for an ONNX model begin, read as Latin-1, and what to tell them. */
const signatures: readonly (readonly [RegExp, string])[] = [
  [/^$/, "is empty."],
  [
    /^(\xef\xbb\xbf)?version https:\/\/git-lfs\./,
    'is a Git LFS pointer, and not the model itself. Run "git lfs pull" to fetch the model.',
  ],
  [/^\s*<(!doctype html|html)/i, "is a web page, and not a model. The download probably went wrong."],
  [
    /^(\xef\xbb\xbf)?(\s|#.*\n)*<\s*(ir_version|opset_import)\s*:/,
    "holds ONNX's text syntax. Give it the ending .onnxtxt.",
  ],
  // eslint-disable-next-line no-control-regex
  [/^PK\x03\x04/, "is a ZIP archive, such as a PyTorch checkpoint or a TorchScript model. Export the model to ONNX."],
  [/^.{4}TFL3/s, "is a TensorFlow Lite model. Convert it to ONNX."],
  [/^.{4}ORTM/s, "is in ONNX Runtime's ORT format. Open the .onnx file that it was made from."],
  [/^.{4}\0{4}\{\s*"/s, "is a safetensors file, which holds weights but no graph. Export the model to ONNX."],
  [/^GGUF/, "is a GGUF model. Export the original model to ONNX."],
];

/** For a file that failed to read as a model: what it is instead, as the rest of a sentence about it. */
export function otherKindOfFile(file: SourceFile): string | undefined {
  const start = file.read(0, Math.min(file.size, 512)).toString("latin1");
  return signatures.find(([signature]) => signature.test(start))?.[1];
}
