// An ordinary call of each operator, and the small changes that turn it into others. Nothing here looks at a table.
import { schemaVersions } from "../../server/ops/schemas";
import { type Argument, type Case, parseCase } from "./cases";
import { expectations } from "./expectations";

const X = "float[1,4,8,8]";
const C = "float[4]=1";
const U = "uint8[4,4], float=1, uint8=0";

/** Several operators may share a line. One that has none gets an image for each input that it requires. */
const ordinary = `
Add|Concat|Max|Mean|Min|Sum (${X}, ${X})
AveragePool|LpPool|MaxPool <kernel_shape = [2,2]; dilations = [1,1]> (${X}) @19
AveragePool|LpPool|MaxPool <kernel_shape = [2,2]; auto_pad = "SAME_UPPER"> (${X})
Attention (${X}, ${X}, ${X}, float[8,8])
BatchNormalization (${X}, ${C}, ${C}, ${C}, ${C})
BatchNormalization (${X}, ${C}, ${C}, ${C}, ${C}) @8
BlackmanWindow|HammingWindow|HannWindow (int64)
Cast <to = 1> (float[4])
Clip (${X}, float=0, float=6)
ConstantOfShape <value = float[1] {1}> (int64[2])
ConstantOfShape <value = uint8[1] {1}> (int64[2])
Conv|ConvTranspose (${X}, float[4,4,3,3]=1, ${C})
ConvTranspose <auto_pad = "SAME_UPPER"> (${X}, float[4,4,3,3]=1)
CumSum (${X}, int64=1)
DeformConv (${X}, float[4,4,3,3]=1, float[1,18,6,6])
DepthToSpace|SpaceToDepth <blocksize = 2> (${X})
DequantizeLinear (int8[4], float=1, int8=0) @21
DequantizeLinear (uint8[4], float=1, uint8=0)
Dropout (${X}, float=0.5, bool=0)
Dropout <is_test = 1> (${X}) @6
Einsum <equation = "ij,jk->ik"> (float[2,2], float[2,2])
Expand|Tile (${X}, int64[4]=1)
EyeLike (float[2,2])
GRU|LSTM|RNN <hidden_size = 2; direction = "bidirectional"> (float[3,2,4], float[2,8,4]=1, float[2,8,2]=1, _, int32[2]=3)
Gather|GatherND (${X}, int64[1]=0)
Gemm (float[2,4], float[4,3]=1, float[1,3]=1)
GridSample (${X}, float[1,2,2,2])
GroupNormalization <num_groups = 2> (${X}, ${C}, ${C}) @21
InstanceNormalization (${X}, ${C}, ${C})
LRN <size = 3> (${X})
LayerNormalization|RMSNormalization (${X}, float[8]=1)
MatMul (float[2,4], float[4,3]=1)
Mod (int32[4], int32[4])
NonMaxSuppression (float[1,3,4], float[1,1,3], int64[1]=2)
OneHot (int64[2], int64=3, float[2])
Pad (float[4], int64[2]=1, float=0)
QLinearMatMul|com.microsoft.QLinearAdd|com.microsoft.QLinearMul (${U}, uint8[4,4]=1, float=1, uint8=0, float=1, uint8=0)
QLinearMatMul (${U}, int8[4,4]=1, float=1, int8=0, float=1, uint8=0)
QuantizeLinear (${X}, float=1, uint8=0)
QuantizeLinear <precision = 1> (${X}, float=1, int8=0) @23
QuantizeLinear (${X}, float[1]=1, int8[1]=0)
RandomNormal|RandomUniform <shape = [2]> ()
Range (float, float, float)
ReduceL1|ReduceL2|ReduceLogSum|ReduceLogSumExp|ReduceMax|ReduceMean|ReduceMin (${X}, int64[1]=1)
ReduceProd|ReduceSum|ReduceSumSquare|Unsqueeze (${X}, int64[1]=1)
ReduceL2|ReduceMax|ReduceMean|ReduceMin|ReduceSum <noop_with_empty_axes = 1> (${X}, int64[1]=1)
Reshape <allowzero = 1> (${X}, int64[2]=4,64)
Resize <mode = "linear"> (${X}, _, float[4]=1,1,2,2)
Resize <mode = "cubic"> (${X}, _, float[4]=1,1,2,2)
Resize <axes = [0,1,2,3]> (${X}, _, float[4])
RoiAlign <sampling_ratio = 0> (${X}, float[2,4], int64[2])
STFT (float[1,16,1], int64=4, _, int64=4)
Scan <num_scan_inputs = 1; body = b (state, item) => (sum) { sum = Abs (item) }> (_, float[1,4], float[1,3,4]) @8
Scatter (float[4], int64[2], float[2]) @10
ScatterElements (float[4], int64[2], float[2])
ScatterND (float16[4], int64[1,1], float16[1])
Slice (${X}, int64[1]=0, int64[1]=1, int64[1]=1)
Split (float[4], int64[2]=2) -> 2
Split <num_outputs = 2> (float[4]) -> 2
Squeeze (${X}, int64[1]=0)
TopK (${X}, int64[1]=2) -> 2
Trilu <upper = 1> (${X})
Upsample <mode = "linear"> (${X}, float[4]=1,1,2,2) @9
Where (bool[4], float[4], float[4])
com.microsoft.Attention <past_present_share_buffer = 0> (float[1,2,4], float[4,12]=1, float[12]=1)
com.microsoft.Inverse (float[2,2])
com.microsoft.QLinearAveragePool <kernel_shape = [2,2]; ceil_mode = 0; count_include_pad = 0; dilations = [1,1]> (uint8[1,4,8,8], float=1, uint8=0, float=1, uint8=0)
com.microsoft.QLinearSigmoid (${U}, float=0.00390625, uint8=0)
com.microsoft.SkipLayerNormalization (float[2,4], float[2,4], ${C})`;

const written = [
  ...ordinary
    .trim()
    .split("\n")
    .flatMap((line) => {
      const [, names, rest] = /^(\S+)(.*)$/.exec(line);
      return names.split("|").map((name) => name + rest);
    }),
  ...expectations.map(({ line }) => line),
].map(parseCase);

function quantized(seed: Case): Case {
  const inputs = seed.inputs.map((input) => (input?.type === "float" ? { ...input, quantization: "uint8" } : input));
  return { ...seed, inputs, outputQuantization: "uint8" };
}

export function seedsOf(operator: string): Case[] {
  const count = schemaVersions(operator).at(-1)?.minInputs ?? 1;
  const usual = parseCase(`${operator} (${Array(count).fill(X).join(", ")})`);
  const seeds = [...written.filter((seed) => seed.operator === operator), usual];
  // A search that needs a quantized seed need not exhaust all the others first.
  return seeds.flatMap((seed) => (seed.outputQuantization ? [seed] : [seed, quantized(seed)]));
}

const TYPES = ["int16", "bool", "float", "int8", "uint8", "int64", "int4", "double"];
const QUANTIZATIONS = ["int8", "int16", "int8/zero=1", "uint8/zero=1", "int8/axis=0", "int8/axis=1", "uint8/axis=0"];

const WORDS = {
  approximate: ["fast"],
  auto_pad: ["SAME_UPPER"],
  coordinate_transformation_mode: ["asymmetric", "half_pixel", "pytorch_half_pixel", "tf_crop_and_resize"],
  keep_aspect_ratio_policy: ["not_larger"],
  mode: ["CRD", "cubic", "nearest", "wrap", "circular", "bicubic"],
  nearest_mode: ["ceil"],
  reduction: ["min"],
};
const SAMPLES = { int: [0, 1, 2, 3, 5, 5000], float: ["0.0", "2.0"], ints: ["[0,0]", "[2,2]", "[1,1,1,1]"] };

function* changedArguments(argument: Argument): Iterable<Argument | undefined> {
  const { dims, values } = argument;
  yield { ...argument, values: values ? undefined : ["1"], dims: dims.map((dim) => (Number(dim) >= 0 ? dim : "1")) };
  for (const type of TYPES) yield { ...argument, type };
  for (const rank of [0, 1, 2, 3, 5, 6, 9]) yield { ...argument, dims: Array(rank).fill("2") };
  yield { ...argument, values: undefined, dims: dims.map((_, axis) => `N${axis}`) };
  for (const length of ["0", "1", "3", "6"]) yield { ...argument, dims: dims.map(() => length) };
  if (values) for (const value of ["0", "1", "2"]) yield { ...argument, values: [value] };
  if (argument.quantization) for (const quantization of QUANTIZATIONS) yield { ...argument, quantization };
  yield undefined;
}

function* changedAttributes({ operator, attributes }: Case): Iterable<string[]> {
  const declared = schemaVersions(operator).flatMap((version) => [...version.attributes.values()]);
  const kinds = new Map(declared.map(({ name, kind }) => [name, kind]));
  for (const [name, value] of attributes.map((text) => text.split(" = "))) {
    if (!kinds.has(name)) kinds.set(name, value.startsWith("[") ? "ints" : "int");
  }
  for (const [name, kind] of kinds) {
    const others = attributes.filter((text) => !text.startsWith(`${name} =`));
    if (others.length < attributes.length) yield others;
    const samples = kind === "string" ? WORDS[name]?.map((word) => `"${word}"`) : SAMPLES[kind];
    for (const sample of samples ?? []) yield [...others, `${name} = ${sample}`];
  }
}

/** Each differs from the seed in one respect. */
export function* variantsOf(seed: Case): Iterable<Case> {
  const { inputs } = seed;
  for (const opset of [29, 5, 6, 18, 21]) yield { ...seed, opset };
  for (const type of TYPES) {
    yield {
      ...seed,
      inputs: inputs.map((input) => (input?.type === inputs[0]?.type ? input && { ...input, type } : input)),
    };
  }
  for (const attributes of changedAttributes(seed)) yield { ...seed, attributes };
  for (const [index, input] of inputs.entries()) {
    if (input) for (const changed of changedArguments(input)) yield { ...seed, inputs: inputs.with(index, changed) };
  }
  yield { ...seed, inputs: [...inputs, ...Array(4).fill(inputs[0])] };
  yield { ...seed, outputCount: seed.outputCount + 1 };
  yield { ...seed, isBoundary: !seed.isBoundary };
  yield { ...seed, isNested: true };
  if (seed.outputQuantization) for (const outputQuantization of QUANTIZATIONS) yield { ...seed, outputQuantization };
}

/** Each has one type and one rank for all its data, since some limits on the rank hold only for some types. */
export function* wideVariantsOf(seed: Case): Iterable<Case> {
  const forms = seed.outputQuantization
    ? ["uint8", "uint16", "int8", "int16"]
    : ["float", "float16", "int32", "int64", "bool"];
  for (const form of forms) {
    for (const extra of [0, 1, 2]) {
      const inputs = seed.inputs.map((input) => {
        if (input?.type !== seed.inputs[0]?.type || !input) return input;
        const dims = input.dims.length === 4 ? [...input.dims, ...Array(extra).fill("2")] : input.dims;
        return { ...input, dims, [input.quantization ? "quantization" : "type"]: form };
      });
      const variant = {
        ...seed,
        inputs,
        outputQuantization: seed.outputQuantization && form,
        opset: Math.max(21, seed.opset),
      };
      yield* [variant, { ...variant, isBoundary: true }];
    }
  }
}

const ROUNDING = (mode: string, coordinates: string) =>
  `nearest_mode = "${mode}"; coordinate_transformation_mode = "${coordinates}"`;
const STATE = "float[3,2,4], float[1,6,4]=1, float[1,6,2]=1, _";

/** Cases that lie several changes away from any ordinary call. They are tried as they are. */
export const particular = `
AveragePool <kernel_shape = [3]; count_include_pad = 1; pads = [1,1]> (float[1,4,8])
AveragePool <kernel_shape = [3]; count_include_pad = 1; pads = [0,0]> (float[1,4,8])
AveragePool <kernel_shape = [2,2]; strides = [2,2]; ceil_mode = 1; pads = [1,1,1,1]> (float[1,4,5,5]) @22
AveragePool <kernel_shape = [3,3]; strides = [2,2]; ceil_mode = 1; pads = [1,1,1,1]> (float[1,4,5,5]) @22
LpPool <kernel_shape = [2,2]; pads = [0,0,0,0]> (${X})
BatchNormalization (${X}~uint8, float[4]=1~uint8, float[4]=1~int32, float[4]=0, float[4]=1) -> 1~uint8
Conv <group = 4; strides = [2,2]; dilations = [1,1]> (${X}, float[4,1,3,3]=1)
Conv <group = 4> (${X}~int16, float[4,1,3,3]=1~int8) -> 1~int16 @21
Conv <group = 4> (${X}~int16, float[4,1,3,3]=1~int8/axis=0) -> 1~int16 @21
ConvTranspose <group = 4; output_padding = [0,0]> (${X}~uint8, float[4,1,3,3]=1~uint8) -> 1~uint8
ConvTranspose <group = 4; strides = [2,2]; output_padding = [1,1]> (${X}~int8, float[4,1,3,3]=1~int8) -> 1~int8
ConvTranspose <group = 2> (${X}~int16, float[4,2,3,3]=1~int8) -> 1~int16 @21
ConvTranspose <output_padding = [0]> (float[1,4,8]~uint8, float[4,4,3]=1~uint8) -> 1~uint8
Div (${X}~uint16, float=2~uint16) -> 1~uint16 @21
Div (float[2,2]~uint16, float[2]=2~uint16) -> 1~uint16 @21
Gather (float[4], int64[1,2,2,2,2]=0)
Gather (int32[4,3], int64[1,2,2,2]=0)
Gather (int32[4,3], int64[2,2,2,2]=0)
PRelu (float[2,3,2,3], float[3])
QLinearMatMul (int8[2,3,2,2,2], float=0.25, int8=0, int8[2,5]=1, float=0.25, int8=0, float=0.25, int8=0)
ReduceMax <keepdims = 0> (float[4]~uint16) -> 1~uint16 @21
AveragePool <kernel_shape = [2,2]; ceil_mode = 1; count_include_pad = 1; pads = [1,1,1,1]> (${X})
AveragePool <kernel_shape = [2,2]; strides = [2,2]; pads = [1,1,1,1]> (${X})
Cast <to = 1> (bool[1,2,2,2,2])
Cast <to = 9> (float[1,2,2,2,2])
Cast <to = 9> (float16[4])
Cast <to = 10> (uint32[4])
Cast <to = 1> (uint32[4])
Conv <dilations = [1,1,1]> (float[1,1,3,3,3], float[1,1,2,2,2]=1)
Conv (float[1,1,3,3,3]~uint8, float[1,1,2,2,2]=1~uint8) -> 1~uint8
Conv (float[1,1,3,3,3]~uint16, float[1,1,2,2,2]=1~uint16) -> 1~uint16 @21
Conv (${X}~int16, float[4,4,3,3]=1~int8) -> 1~int16 @21
Conv (${X}~int16, float[4,4,3,3]=1~uint8) -> 1~int16 @21
Gemm (float[2,4]~int16, float[4,3]=1~int8) -> 1~int16 @21
Gemm (float[2,4]~int16, float[4,3]=1~uint8) -> 1~int16 @21
SpaceToDepth <blocksize = 2> (${X}~uint8) -> 1~uint8/scale=2
STFT (float16[1,16,1], int64=4, float16[4]=1, int64=4)
STFT (float16[1,16,1], int64=4, _, int64=4)
PRelu (${X}~uint16, ${X}~uint16) -> 1~uint16 @21
PRelu (${X}~uint8, ${X}~uint8) -> 1~uint8
com.microsoft.FusedMatMul (float[1,2,2,2,3], float[3,5]=1)
com.microsoft.FusedMatMul (float[2,3], float[3,5]=1)
ConvTranspose (float[1,1,3,3,3]~uint8, float[1,1,2,2,2]=1~uint8) -> 1~uint8
ConvTranspose <group = 2> (float[1,2,3,3,3], float[2,1,2,2,2]=1)
ConvTranspose <group = 2> (${X}~uint8, float[4,2,3,3]=1~int8/axis=1) -> 1~uint8
ConvTranspose <auto_pad = "SAME_UPPER"; strides = [2,2]; output_padding = [1,1]> (${X}, float[4,4,3,3]=1)
GRU <hidden_size = 2> (${STATE}, int32[2]=2,3)
Gather (${X}, int64[2,2]=0)
Gather (${X}, int64[1,1]=0)
Gather (float[2,2], int64[1]=0) !
Gather (float[2,2], int64[1,1]=0) !
Gather (int64[2,2], int64[1,1]=0) !
Gather <axis = 4> (float[2,2,2,2,2], int64[1]=0)
Gather <axis = 1> (float[2,2,2,2], int64[1,1]=0)
Gather (float[2,2,2], int64[1,1]=0)
GatherND (int64[2,2], int64[1,1]=0) !
GatherND (float[2,2], int64[1,1]=0) !
HardSigmoid (${X}~uint16) -> 1~uint16 @21
MaxRoiPool <pooled_shape = [2,2]> (${X}, float[1,5]=0)
MaxRoiPool <pooled_shape = [2,2]> (float16[1,4,8,8], float16[1,5]=0)
OneHot (int64[2], int64=3, float[2]=0,1)
QLinearConv (uint8[1,1,4,4], float=1, uint8=0, uint8[1,1,2,2]=1, float=1, uint8=0, float=1, uint8=0)
Resize <${ROUNDING("floor", "align_corners")}> (float[1,4,8], _, float[3]=1,1,2)
Resize <${ROUNDING("floor", "pytorch_half_pixel")}> (float[1,4,8], _, float[3]=1,1,2)
Resize <${ROUNDING("round_prefer_ceil", "half_pixel")}> (float[1,4,8], _, float[3]=1,1,2)
Resize <${ROUNDING("round_prefer_ceil", "asymmetric")}> (${X}, _, float[4]=1,1,2,2)
Resize <${ROUNDING("round_prefer_ceil", "pytorch_half_pixel")}> (${X}, _, float[4]=1,1,1.5,1.5)
Resize <${ROUNDING("ceil", "half_pixel")}> (${X}, _, float[4]=1,1,2,2)
Resize (float[1,4,8], _, float[3]=1,1,2)
Resize <mode = "linear"> (float[1,1,2,2,2], _, float[5]=1,1,2,2,2)
RotaryEmbedding (float[1,2,3,4], float[4,2], float[4,2], int64[1,3])
RotaryEmbedding (float[1,2,3,4], float[4,2], float[4,2], int64[1,3]=0)
TopK <axis = -2> (${X}, int64[1]=2) -> 2
TopK (float[2,2,2,2,2], int64[1]=2) -> 2
ReduceL1 <keepdims = 0> (${X}, int64[1])
ReduceL1 <keepdims = 0> (${X}, int64[1]=1)
SimplifiedLayerNormalization <axis = -1> (float[4], float[4]=1)
SimplifiedLayerNormalization <axis = 0> (float[4], float[4]=1)
Sum (${X})
Max (${X})
Max (${X}) !
Transpose (int64[2,2]) !
Dropout (${X}) !
com.microsoft.MatMulNBits <K = 16; N = 2; block_size = 16> (float[1,1,16], uint8[2,1,8]=1, float[2]=1)`
  .trim()
  .split("\n")
  .map(parseCase);
