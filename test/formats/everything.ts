import { base64, floatValue, weightOf } from "../support/protobuf";

const noted = { docString: "a doc\r\nstring", metadataProps: [{ key: "where", value: "here" }] };
const small = { dataType: 1, dims: ["2"], rawData: base64(Float32Array.of(1.5, -0)) };
const sparse = (name?: string) => ({
  dims: ["3", "4"],
  values: { ...small, ...(name && { name }) },
  indices: { dataType: 7, dims: ["2"], rawData: base64(BigInt64Array.of(0n, 5n)) },
});
const branch = {
  name: "torch-jit-export1",
  docString: "a branch",
  node: [{ opType: "Neg", input: ["x"], output: ["negated"] }],
  output: [{ name: "negated" }],
};
const denoted = {
  denotation: "IMAGE",
  tensorType: {
    elemType: 1,
    shape: {
      dim: [
        { dimParam: "a + 1", denotation: "DATA_BATCH" },
        {},
        { dimValue: "-1" },
        { dimValue: "9223372036854775807" },
      ],
    },
  },
};

/** A model, in protobuf's JSON, that uses every field of the format and every awkward name that exporters write. */
export const modelWithEverything = {
  producerName: "tests",
  producerVersion: "1.0",
  domain: "example",
  modelVersion: "9007199254740993",
  docString: 'two\r\nlines, a "quote", a \\ and a \u001b[31m colour',
  metadataProps: [{ key: "labels", value: "é,ü,猫" }],
  opsetImport: [
    { domain: "", version: "21" },
    { domain: "my-org.ops", version: "1" },
  ],
  configuration: [{ name: "two", numDevices: 2 }],
  trainingInfo: [{ algorithm: { name: "step" }, updateBinding: [{ key: "small", value: "next" }] }],
  graph: {
    name: "main graph",
    ...noted,
    quantizationAnnotation: [{ tensorName: "y", quantParameterTensorNames: [{ key: "SCALE_TENSOR", value: "small" }] }],
    input: [
      { ...floatValue("x", 2), ...noted },
      { name: "image", type: denoted },
      {
        name: "float",
        type: { sequenceType: { elemType: { mapType: { keyType: 7, valueType: { tensorType: { elemType: 1 } } } } } },
      },
      { name: "inf", type: { optionalType: { elemType: { sparseTensorType: { elemType: 10, shape: {} } } } } },
      { name: "handle", type: { opaqueType: { domain: "my-org.ops", name: "a handle" } } },
    ],
    output: [floatValue("y", 2)],
    valueInfo: [floatValue("stale", 1), { name: "map" }, { name: "empty type", type: {} }],
    initializer: [
      { name: "small", ...small, ...noted },
      { name: "large", dataType: 1, dims: ["600"], rawData: base64(weightOf(3)), ...noted },
      { name: "medium", dataType: 2, dims: ["100"], rawData: base64(new Uint8Array(100).fill(7)) },
      { name: "payload", dataType: 1, dims: ["1"], rawData: base64(Uint32Array.of(0x7fc00001)) },
      { name: "words", dataType: 8, dims: ["2"], stringData: [base64("ok"), base64(Uint8Array.of(0xff, 0))] },
      { name: "complex", dataType: 14, dims: ["1"], rawData: base64(Float32Array.of(1, -2)) },
      { name: "nibbles", dataType: 22, dims: ["3"], rawData: base64(Uint8Array.of(0xf1, 0x07)) },
      { name: "newer", dataType: 77, dims: ["3"], rawData: base64("abc") },
    ],
    sparseInitializer: [sparse("thin")],
    node: [
      {
        name: '/a "node"',
        opType: "aten::relu",
        domain: "my-org.ops",
        overload: "v.2",
        input: ["x", "", "thin", ""],
        output: ["", "y"],
        ...noted,
        deviceConfigurations: [{ configurationId: "two", shardingSpec: [{ tensorName: "x", device: ["0", "1"] }] }],
        attribute: [
          { name: "a.b", type: "FLOAT", f: 1, docString: "documented" },
          { name: "i", type: "INT", i: "-9223372036854775808" },
          { name: "bytes", type: "STRING", s: base64(Uint8Array.of(0xc3, 0x28)) },
          { name: "t", type: "TENSOR", t: { name: "a/tensor", ...small }, docString: "documented" },
          { name: "g", type: "GRAPH", g: branch },
          { name: "sp", type: "SPARSE_TENSOR", sparseTensor: sparse() },
          { name: "tp", type: "TYPE_PROTO", tp: denoted, docString: "documented" },
          { name: "none", type: "INTS" },
          { name: "long", type: "FLOATS", floats: Array.from({ length: 300 }, (_, index) => index / 4) },
          { name: "ss", type: "STRINGS", strings: [base64("a\nb"), ""] },
          { name: "ts", type: "TENSORS", tensors: [small, small] },
          { name: "gs", type: "GRAPHS", graphs: [branch, branch] },
          { name: "sps", type: "SPARSE_TENSORS", sparseTensors: [sparse()] },
          { name: "tps", type: "TYPE_PROTOS", typeProtos: [{ tensorType: { elemType: 9 } }] },
        ],
      },
    ],
  },
  functions: [
    {
      name: "aten::relu",
      domain: "my-org.ops",
      overload: "v.2",
      ...noted,
      opsetImport: [{ domain: "", version: "21" }],
      input: ["v"],
      output: ["r"],
      attribute: ["a.b"],
      attributeProto: [{ name: "slope", type: "FLOAT", f: 0.5 }],
      valueInfo: [floatValue("v", 2)],
      node: [
        {
          opType: "LeakyRelu",
          input: ["v"],
          output: ["r"],
          attribute: [{ name: "alpha", type: "FLOAT", refAttrName: "a.b" }],
        },
      ],
    },
  ],
};

const extremes = ["NaN", "Infinity", "-Infinity", -0, 0.1];
const everyByte = base64(Uint8Array.from({ length: 256 }, (_, byte) => byte));

/** The ends of every number's range, in the typed fields, which JSON and textproto spell out. */
export const awkwardNumbers = {
  graph: {
    name: "numbers \u0085 \u2028 😀 'it' \\",
    initializer: [
      { name: "f", dataType: 1, dims: ["8"], floatData: [...extremes, 1e-45, 3.4028234663852886e38, 7.038531e-26] },
      { name: "d", dataType: 11, dims: ["8"], doubleData: [...extremes, 5e-324, Number.MAX_VALUE, 1e21] },
      { name: "i", dataType: 6, dims: ["2"], int32Data: [-(2 ** 31), 2 ** 31 - 1] },
      { name: "l", dataType: 7, dims: ["2"], int64Data: ["-9223372036854775808", "9007199254740993"] },
      { name: "u", dataType: 13, dims: ["1"], uint64Data: ["18446744073709551615"] },
      { name: "b", dataType: 2, dims: ["256"], rawData: everyByte },
    ],
    node: [{ opType: "Op", output: ["y"], attribute: [{ name: "all", type: "FLOATS", floats: extremes }] }],
  },
};
