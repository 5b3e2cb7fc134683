// The lines that create a session with one provider, which differ only in its name and options.

/** `provider` is Python's source for an entry of `providers`: a name, or a name with its options. The CPU follows it. */
export function inPython(...provider: string[]): string[] {
  return [
    "import onnxruntime as ort",
    "",
    `providers = [${[...provider, '"CPUExecutionProvider"'].join(", ")}]`,
    'session = ort.InferenceSession("model.onnx", providers=providers)',
  ];
}

/** `providers` is JavaScript's source for the entries of `executionProviders`. */
export function inJavaScriptWith(module: string, providers: string): string[] {
  return [
    `import * as ort from "${module}";`,
    "",
    `const executionProviders = [${providers}];`,
    'const session = await ort.InferenceSession.create("model.onnx", { executionProviders });',
  ];
}
