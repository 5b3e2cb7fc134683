// Cases for ONNX Runtime's own kernels, in the options of fused and quantized operators that no family draws.
const MHA = "com.microsoft.MultiHeadAttention <num_heads = 2>";
const QKV = "float[2,3,16], float[2,3,16], float[2,3,16]";
const HEADS = "float[2,2,3,4], float[2,2,3,4], float[2,2,3,4]";
const MASKS = ["2,2,3,3", "1,2,3,3", "2,1,3,3", "1,1,3,3", "2,1,1,3", "2,2,3,1"];

const GROUPED = "float[1,1,32], float[1,1,16], float[1,1,16], float[1,1,2,16], float[1,1,2,16], int32[1]?=2, int32?=3";
const TABLES = "float[4,8]=0.5,-1,0.25, float[4,8]=1,0.5,-0.75";
const grouped = (attributes: string, more = "") =>
  `com.microsoft.GroupQueryAttention <num_heads = 2; kv_num_heads = 1${attributes}> (${GROUPED}${more}) -> 3`;

function product(bits: number, size: number, more = "", attributes = "") {
  const weights = `uint8[8,${512 / size},${(size * bits) / 8}]=18,167,99,200,53, float[8,${512 / size}]=0.0625,0.125`;
  return `com.microsoft.MatMulNBits <K = 512; N = 8; bits = ${bits}; block_size = ${size}${attributes}> (float[2,512], ${weights}${more})`;
}

function table(data: string, zeroPoints = "", attributes = "", indices = "int64") {
  const inputs = `${data}=1,5,-2,7,3, ${indices}[3]?=0,3,1, float[4,2]=0.5,0.25${zeroPoints && `, ${zeroPoints}=2,1`}`;
  return `com.microsoft.GatherBlockQuantized <block_size = 16${attributes}> (${inputs}) @21`;
}

const recurrent = (operator: string, rows: number) =>
  `${operator} <hidden_size = 2; layout = 1> (float[3,2,4], float[1,${rows},4]=0.5,-1, float[1,${rows},2]=0.25,1)`;

export const kernelCases = [
  ...MASKS.map((dims) => `${MHA} (${QKV}, _, _, float[${dims}])`),
  ...[...MASKS, "3,3", "1,3"].map((dims) => `Attention (${HEADS}, float[${dims}]) @23`),
  `${MHA} (${QKV}, float[48]=0.5,-1)`,
  `${MHA} (${QKV}, _, int32[2,3]?=1,1,0)`,
  `${MHA} (${QKV}, _, _, _, float[2,2,1,8], float[2,2,1,8]) -> 3`,
  `${MHA} (float[2,3,16], float[2,2,5,8], float[2,2,5,8])`,
  `${MHA} (float[2,3,2,3,8])`,
  `${MHA} (float[2,3,16], float[2,3,2,2,8])`,
  `com.microsoft.MultiHeadAttention <num_heads = 2; unidirectional = 1> (${QKV})`,
  `com.microsoft.MultiHeadAttention <num_heads = 2; scale = 0.9> (${QKV})`,
  `com.microsoft.MultiHeadAttention <num_heads = 2; scale = 1.0> (${QKV})`,
  ...["", "; unidirectional = 1", "; scale = 1.0", "; do_rotary = 1"].map(
    (more) =>
      `com.microsoft.Attention <num_heads = 1${more}> (float[1,3,32], float[32,96]=0.125,-0.25,0.5,0,0.25, float[96]=0.5,0)`,
  ),
  "com.microsoft.Attention <num_heads = 2> (float[1,3,8], float[8,24]=0.5,-1,1,0,2, float[24]=0.5, int32[1,3]?=1,1,0)",
  ...["", "; scale = 1.0", "; local_window_size = 1", "; softcap = 0.5", "; smooth_softmax = 1"].map((more) =>
    grouped(more),
  ),
  ...["", "; rotary_interleaved = 1"].map((more) => grouped(`; do_rotary = 1${more}`, `, ${TABLES}`)),
  grouped("", ", _, _, _, float[1,2,1,3]"),
  grouped("", ", _, _, _, _, float[2]=2,3"),
  ...[2, 4, 8].flatMap((bits) => [product(bits, 32), product(bits, 32, `, uint8[8,${2 * bits}]=119,86`)]),
  ...[16, 128, 256, 512].map((size) => product(4, size)),
  product(4, 32, ", float[8,16]=7,3"),
  product(4, 32, ", _, _, float[8]=9,-9"),
  product(4, 32, ", _, int32[512]=0,1,2"),
  product(4, 32, "", "; accuracy_level = 4"),
  ...["int4", "uint4"].flatMap((type) => [table(`${type}[4,32]`), table(`${type}[4,32]`, `${type}[4,2]`)]),
  table("uint4[4,32]", "", "", "int32"),
  table("uint8[4,16]"),
  table("uint8[4,16]", "uint8[4,1]"),
  table("uint8[4,32]", "", "; bits = 8"),
  ...["int8", "uint8", "int4", "uint4"].flatMap((type) => [
    `DequantizeLinear <axis = 0; block_size = 16> (${type}[32,4]=1,5,-2,7,3, float[2,4]?=0.5,0.25,1) @21`,
    `DequantizeLinear <axis = 1> (${type}[32,4]=1,5,-2,7,3, float[4]?=0.5,0.25,1) @21`,
  ]),
  ...["SkipLayerNormalization", "SkipSimplifiedLayerNormalization"].flatMap((name) => [
    `com.microsoft.${name} (float[2,3,8], float[2,3,8], float[8]=1,0.5, float[8]=0.25,-1) -> 4`,
    `com.microsoft.${name} (float[2,3,8], float[1,3,8], float[8]=1,0.5)`,
  ]),
  ...["-1> (float[2,6]", "1> (float[2,N6]"].map((rest) => `Split <num_outputs = 2; axis = ${rest}) -> 2`),
  "Gemm <alpha = 0.5> (float16[4,3], float16[3,4])",
  "Conv (float[1,2,5,5], float[2,2,2,2]=0.5,-1,2)",
  "ConvTranspose (float[1,2,5,5], float[2,2,2,2]=0.5,-1,2)",
  'com.microsoft.FusedConv <activation = "Relu"; kernel_shape = [2,2]> (float[1,2,5,5], float[2,2,2,2]=0.5,-1,2)',
  ...["6", "2,6"].flatMap((dims) =>
    [0, 1].map((last) => `ArgMax <axis = -1; select_last_index = ${last}> (float[${dims}])`),
  ),
  ...["bilinear", "nearest", "bicubic"].map(
    (mode) => `GridSample <mode = "${mode}"> (float16[1,2,4,4], float16[1,2,2,2]?=0.3125,-0.5625)`,
  ),
  ...["0,0,0,0", "1,1,1,1"].map(
    (pads) => `MaxPool <kernel_shape = [2,2]; dilations = [2,2]; pads = [${pads}]> (float[1,2,5,5])`,
  ),
  ...Object.entries({ GRU: 6, LSTM: 8, RNN: 2 }).map(([operator, rows]) => recurrent(operator, rows)),
].map((line) => `${line} !`);
