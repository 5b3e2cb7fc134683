// What each target must say about particular nodes. These come from the providers' documented limits, and not from our
// tables. Each line is a case (see cases.ts), then `=>`, then every cause of its refusal, or `ok`.

const X = "float[1,4,8,8]";
const W = "float[4,4,3,3]=1";
const DOUBLING = `(${X}, _, float[4]=1,1,2,2)`;
const COORDINATES = "coordinate_transformation_mode";
const NEAREST = `${COORDINATES} = "asymmetric"; nearest_mode = "floor"`;
const branches = (a: string, b: string) => `If <then_branch = a () => ${a}; else_branch = b () => ${b}> (bool, ${X})`;
const loop = (step: string, results = "next") =>
  `Loop <body = b (int64 i, bool go, state) => (again, ${results}) { again = Identity (go) next = ${step} copy = Abs (state) }>`;
const scan = (inputs: string) => `Scan <num_scan_inputs = 1; body = b (${inputs}) => (sum) { sum = Abs (item) }>`;

const tensorrt = `
Relu (int32[4]) => ok
Sigmoid (int32[4]) => type:int32
Swish (float[4]) @24 => ok
DFT (float[1,8,1], int64=8) => ok
Pad (float[4], int64[2], _, int64[1]=0) => ok
Pad (float[4], int64[2]=1, _, int64[1]) => Pad:input-3-constant
Slice (${X}, int64[1], int64[1], int64[1]) => Slice:input-3-constant
GridSample (${X}, float[1,2,2,2]) @19 => ok
GridSample (${X}, float[1,2,2,2]) @20 => GridSample:opset
GridSample <mode = "nearest"> (${X}, float[1,2,2,2]) @20 => ok
GridSample (float[1,4,8,8,8], float[1,2,2,2,3]) @20 => ok
Attention (${X}, ${X}, ${X}, _, _, _, int64[1]) @24 => Attention:input-6-present
Relu (double[4]) => ok
Add (int16[4], int16[4]) => type:int16 type:int16
Add (float[4], float[4]) @6 => opset:too-old
Relu (float[1,1,1,1,1,1,1,1]) => ok
Reshape (float[1], int64[9]=1) => any:input-all-output-all-rank
Cast <to = 2> (float[4]) => any:output-0-type
Cast <to = 2> (float[4]) ! => ok
Cast <to = 1> (uint8[4]) ! => ok
Cast <to = 17> (float[4]) @21 => Cast:to-type
Conv (float[N,4,H,W], float[4,4,3,3]) => ok
Conv <auto_pad = "SAME_UPPER"> (${X}, ${W}) => ok
Conv <auto_pad = "SAME_UPPER"; pads = [1,1,1,1]> (${X}, ${W}) => Conv:pads-present
ConvTranspose <output_shape = [11,11]> (${X}, ${W}) => ok
ConvTranspose <output_shape = [12,12]> (${X}, ${W}) => ConvTranspose:output-shape-within-reach
MaxPool <kernel_shape = [2,2]; dilations = [1,2]> (${X}) -> 2 => MaxPool:dilations-value MaxPool:output-1-present
LayerNormalization (${X}, float[8]=1) -> 2 => LayerNormalization:output-1-2-present
LRN <size = 4> (${X}) => LRN:size-is-odd
LRN <size = 17> (${X}) => LRN:size-value
Einsum <equation = "...ij, ...jk -> ...ik"> (${X}, ${X}) => ok
Einsum <equation = "Ij,jk"> (float[2,2], float[2,2]) => Einsum:einsum-lower-case
TopK (float[5000], int64[1]=3840) -> 2 => ok
TopK (float[5000], int64[1]=3841) -> 2 => TopK:input-1-value
TopK (float[5000], int64[1]) -> 2 => ok
TopK <k = 3> (float[5000]) -> 2 @9 => ok
ReduceSum (${X}, int64[1]) => ReduceSum:input-1-constant
Squeeze (float[N,1]) => shape:dynamic
Squeeze (float[2,1]) => ok
Hardmax <axis = 0> (float[N,4]) => Hardmax:axis-is-static
Slice (${X}, int64[1]=0, int64[1]=1) => Slice:slices-every-axis
Slice (${X}, int32[1]=0, int32[1]=1) => ok
ScatterND <reduction = "add"> (float[4], int64[1,1], float[1]) => ScatterND:reduction-value
ScatterElements (float[2], int64[3], float[3]) => ScatterElements:indices-within-data
Scatter (float[2], int64[3], float[3]) @10 => Scatter:indices-within-data
Resize <mode = "linear"> (${X}, _, float[4]=1,2,2,2) => ok
Resize <mode = "linear"> (${X}, _, float[4]=2,2,2,2) => Resize:resizes-last-3-axes
Resize <mode = "cubic"> (${X}, _, float[4]=1,2,2,2) => Resize:resizes-last-2-axes
Resize <mode = "cubic"; axes = [3,-2]> (${X}, _, float[2]=2) => ok
Resize <axes = [2,3]> (${X}, _, float[2]) => Resize:resize-axes-complete
Resize <${COORDINATES} = "tf_half_pixel_for_nn"> (${X}, float[1]=0, float[4]=1,1,2,2) @11 => ok
Upsample <mode = "linear"> (${X}, float[4]=2) @9 => Upsample:resizes-last-3-axes
DeformConv <pads = [0,0,1,1]> (${X}, ${W}, float[1,18,7,7]) => DeformConv:pads-symmetric
GRU <hidden_size = 2; direction = "bidirectional"; activations = ["Sigmoid","Tanh","Relu","Tanh"]> (float[3,1,4], float[2,6,4]=1, float[2,6,2]=1) => GRU:directions-alike
RNN <hidden_size = 2; direction = "bidirectional"; activations = ["Relu","Tanh"]> (float[3,1,4], float[2,2,4]=1, float[2,2,2]=1) => RNN:directions-alike
LSTM <hidden_size = 2; direction = "bidirectional"; activation_alpha = [1.0,2.0]> (float[3,1,4], float[2,8,4]=1, float[2,8,2]=1) => LSTM:directions-alike
QuantizeLinear (${X}, float=0.5, int8=0) => ok
QuantizeLinear (${X}, float=0.5, int8=3) => QuantizeLinear:input-2-value
QuantizeLinear (${X}, float[4]=0.5, int8[4]=0) => QuantizeLinear:output-0-perChannel
QuantizeLinear <block_size = 2; axis = 3> (${X}, float[1,4,8,4]=1, int4[1,4,8,4]=0) @21 => ok
QuantizeLinear <block_size = 2; axis = 1> (${X}, float[1,2,8,8]=1, int8[1,2,8,8]=0) @21 => QuantizeLinear:output-0-quantizedType-2 QuantizeLinear:axis-among-last-2
QuantizeLinear (float[3], float=1, int4=0) @21 => QuantizeLinear:even-size
DequantizeLinear (uint8[4], float=0.5, uint8=128) => type:uint8 DequantizeLinear:input-2-value
DequantizeLinear (int8[4], float=-1) => DequantizeLinear:input-1-value
DequantizeLinear (int4[3], float=1, int4=0) @21 => DequantizeLinear:even-size
DequantizeLinear (int4[4], float=1, int4=0) @21 => ok
com.microsoft.Gelu (${X}) => ok
NonZero (${X}) => ok
Unique (float[4]) => Unique:operator
${branches("(p) { p = Abs (x1) }", "(q) { q = Neg (x1) }")} => ok
${branches("(p) { p = Abs (x1) }", "(p) { p = Neg (x1) }")} => If:branch-names-differ
${branches("(p) { p = Abs (x1) }", "(q) { q = Flatten (x1) }")} => If:branch-ranks-match
${loop("Neg (state)")} (_, bool, float[4]) => ok
${loop("Concat <axis = 0> (x2, x2)")} (int64, _, float[4]) => Loop:carried-shapes-stay
${loop("Neg (state)", "next, copy")} (int64=5, _, float[4]) -> 2 => ok
${loop("Neg (state)", "next, copy")} (_, bool, float[4]) -> 2 => Loop:scan-outputs-have-trip-count
${loop("Neg (state)", "next, copy")} (int64=2147483647, bool, float[4]) -> 2 => Loop:scan-outputs-have-trip-count
${scan("state, item")} (float[4], float[3,4]) => ok
${scan("state, item")} (int64[1], float[1,4], float[1,3,4]) @8 => Scan:input-0-present
${scan("item")} (float[3,4]) => Scan:has-state-variable`;

const coreml = `
Relu (float[4]) @28 => ok
Add (int32[4], int32[4]) => type:int32
Add (float[N,4], float[4]) => ok
Relu (float[1,1,1,1,1,1]) => any:input-all-rank
Relu (float[0,4]) => Relu:input-all-dims
Max (float[4], float[4]) @7 => opset:too-old
Flatten (${X}) => Flatten:operator
Cast <to = 1> (int64[4]) ! => ok
Cast <to = 9> (float[4]) ! => ok
And (bool[4], bool[4]) ! => ok
Where (bool[4], int64[4], int64[4]) => type:int64 type:int64
Equal (float[4], float[4]) => Equal:operator
HardSigmoid (float16[4]) => ok
Tile (bool[4], int64[1]) => ok
Tile (float[4], int64[1]=0) => Tile:input-1-value
GatherND (bool[2,N], int64[1,1]=0) => ok
GatherND (float[N,2], int64[1,1]=0) => GatherND:indexed-axes-static
GatherND <batch_dims = 1> (float[2,2], int64[2,1]) => GatherND:batch_dims-value GatherND:input-1-constant
Pad (float[N,4,8,8], int64[8]=1) => ok
Pad (${X}, int64[8]=-1) => Pad:input-1-value
Pad <mode = "edge"> (${X}, int64[8]=1) => Pad:mode-value
Pad <mode = "reflect"> (${X}, int64[8]=0,0,1,1) => ok
Pad <mode = "reflect"> (${X}, int64[8]=0,1,1,1) => Pad:pads-last-2-axes
Pad <mode = "reflect"> (${X}, int64[2]=7, _, int64[1]=-1) => ok
Pad <mode = "reflect"> (${X}, int64[2]=8, _, int64[1]=-1) => Pad:reflection-fits
Pad <mode = "reflect"> (float[N,4,8,8], int64[8]=0,0,1,1) => shape:dynamic
Split <split = [1,3]> (float[4]) -> 2 @11 => ok
Split <split = [4]> (float[4]) @11 => Split:outputCount
Split <split = [0,4]> (float[4]) -> 2 @11 => Split:split-value
Split (float[4]) -> 2 @11 => ok
Split (float[5]) -> 2 @13 => Split:splits-evenly
com.microsoft.FusedConv <activation = "Relu"> (${X}, ${W}, float[4]=1) => ok
com.microsoft.FusedConv <activation = "Elu"> (${X}, ${W}, _, ${X}) => com.microsoft.FusedConv:input-3-present com.microsoft.FusedConv:activation-value
com.microsoft.FusedConv <activation = "Relu"> (float[1,4,16385], float[4,4,3]) => com.microsoft.FusedConv:input-0-1-output-0-dims
com.microsoft.QuickGelu (${X}) => ok
Clip (${X}, float=1, float=1) => Clip:clip-bounds-differ
Conv (float[1,4,16384], float[4,4,3]) => ok
Conv (float[1,4,16385], float[4,4,3]) => Conv:input-0-1-output-0-dims
Conv (float[1,4,8,8,8], float[4,4,3,3,3]=1, float[4]) => Conv:input-1-rank Conv:input-2-constant
ConvTranspose <pads = [0,0,1,1]> (${X}, ${W}) => ConvTranspose:pads-value
ConvTranspose (float[1,4,16385], float[4,4,3]=1) => ConvTranspose:input-0-1-dims
Gemm <transA = 1; alpha = 2.0; beta = 0.5> (float[4,2], float[4,3]) => Gemm:input-1-2-constant Gemm:transA-value Gemm:alpha-value Gemm:beta-value
Gemm (float[2,4], float[4,3]=1, float[1]=1) => ok
Gemm (float[2,4], float[4,3]=1, float[1,3]=1) => ok
Gemm (float[2,4], float[4,3]=1, float[2,1]=1) => Gemm:input-2-axis-0-dims Gemm:bias-has-every-column
MatMul (float[4], float[4]) => ok
MatMul (float[4], float[4,2]) => MatMul:input-1-rank
Gather (${X}, int64=0) => ok
Gather (float[N,4], int64=0) => Gather:input-1-rank
Gather (float[N,4], int64[1]=0) => ok
Gather (float[1,1,1,1,4], int64=0) => Gather:input-1-rank-2
Gather (float[1,1,1,1,4], int64[1]=0) => ok
Gather (${X}, int64[1,1,1]) => Gather:output-0-rank
PRelu (${X}, float[4,1,1]=1) => ok
PRelu (${X}, float[8]=1) => PRelu:slope-per-channel
PRelu (float[1,1,8,8], float[1]=1) => PRelu:input-0-axis--3-dims
PRelu (${X}, float[1]=1) => ok
Reshape (float[N,4], int64[1]=-1) => shape:dynamic
Softmax (float[N,4]) @12 => shape:dynamic
Softmax (float[2,4]) @12 => ok
Softmax (float[N,4]) @13 => ok
Shape <start = 2; end = 2> (${X}) => Shape:output-0-dims
Slice (${X}, int64[1]=1, int64[1]=1) => Slice:output-0-dims
Split <num_outputs = 2> (float[N]) -> 2 => Split:axis-is-static
Split (float[4], int64[2]=0,4) -> 2 => Split:input-1-value
Resize ${DOUBLING} => Resize:nearest_mode-value Resize:${COORDINATES}-value
Resize <${NEAREST}> ${DOUBLING} => ok
Resize <${NEAREST}> (${X}, _, float[4]=1,1,0.5,0.25) => ok
Resize <${NEAREST}> (${X}, _, float[4]=1,1,1.5,2) => Resize:resize-whole-factors
Resize <${NEAREST}> (${X}, _, _, int64[4]=1,8,9,9) => Resize:resizes-last-2-axes
Resize <mode = "linear"; ${COORDINATES} = "asymmetric"> ${DOUBLING} => Resize:${COORDINATES}-value-3
Resize <mode = "linear"; ${COORDINATES} = "pytorch_half_pixel"> ${DOUBLING} => ok
Resize <mode = "linear"; ${COORDINATES} = "pytorch_half_pixel"> (${X}, _, _, int64[4]=1,4,1,9) => Resize:resize-result-above-1
GridSample <padding_mode = "reflection"; align_corners = 1> (${X}, float[1,2,2,2]) => ok
DepthToSpace <blocksize = 2; mode = "CRD"> (${X}) => ok
HardSwish (${X}) => ok
Mish (${X}) => ok`;

const nnapi = `
Relu (float[N,4]) => shape:dynamic
Relu (float16[4]) => type:float16
Add (float[1,1,1,1,4], float[4]) => Add:input-0-1-rank
Clip (${X}, float=0, float=6) => ok
Clip <min = -1.0; max = 1.0> (${X}) @10 => ok
Clip (${X}, float=0, float=3) => Clip:clip-is-relu6-or-relu1
Clip (${X}, float=0) => Clip:clip-is-relu6-or-relu1
Conv (float[1,4,8], float[4,4,3]=1) => Conv:input-1-rank
Conv <dilations = [2,2]; group = 4> (${X}, float[4,1,3,3]=1) => ok
Conv <dilations = [1,1]; group = 2> (${X}, float[4,2,3,3]=1) => ok
Conv <dilations = [2,2]; group = 2> (${X}, float[4,2,3,3]=1) => Conv:dilations-value
Conv (${X}~uint8, ${W}~int8/axis=0, float[4]=1~int32) -> 1~uint8 => ok
Conv (${X}~uint8, ${W}~uint8/axis=0) -> 1~uint8 => Conv:input-1-quantizedType-2
Conv (${X}~uint8, ${W}~int8/zero=1) -> 1~uint8 => Conv:input-1-zeroPoint
Conv (${X}~int8, ${W}~int8) -> 1~uint8 => Conv:input-0-output-0-quantizedType
Conv (${X}~uint8/scale=?, ${W}~int8) -> 1~uint8 => any:constant-quantization
AveragePool <kernel_shape = [2,2]; count_include_pad = 1; ceil_mode = 1> (${X}) => AveragePool:ceil_mode-value AveragePool:count_include_pad-value
AveragePool <kernel_shape = [2,2]> (${X}~uint8) -> 1~uint8/scale=0.25 => AveragePool:input-0-output-0-scale
MaxPool <kernel_shape = [2,2]> (${X}~uint8) -> 1~uint8 => MaxPool:inUnit
Softmax (float[2,4]~uint8) -> 1~uint8/scale=0.00390625 => ok
Softmax (float[2,4]~uint8) -> 1~uint8 => Softmax:output-0-scale
Gemm <transB = 1> (float[2,4], float[3,4], float[3]) => ok
Gemm (float[2,4], float[4,3], float=1) => Gemm:input-1-constant Gemm:input-2-rank
Gemm <transB = 1> (float[2,4]~uint8, float[3,4]=1~int8/axis=0, float[3]=1~int32) -> 1~uint8 => ok
MatMul (float[2,3,4], float[2,4,5]) => ok
MatMul (float[2,3,4], float[1,4,5]) => MatMul:batches-match
MatMul (float[2,3,4], float[4,5]=1) => MatMul:input-0-1-rank-2
MatMul (float[3,4]~uint8, float[4,5]=1~int8) -> 1~uint8 => ok
Max (float[4], float[4], float[4]) => Max:inputCount
Gather (${X}, int32[2]) => ok
Gather (${X}, int64[2]) => Gather:input-1-constant
Pad <mode = "edge"> (float[4], int64[2]=-1,1) => Pad:input-1-value Pad:mode-value
Split (float[4], int64[2]=1,3) -> 2 => Split:input-1-value
Split <num_outputs = 2> (float[5]) -> 2 => Split:splits-evenly
Resize <mode = "linear"> (${X}, _, float[4]=1,2,2,1) => ok
Resize <mode = "linear"> (${X}, _, float[4]=1,2,2,2) => Resize:resizes-image
Resize <mode = "linear"> (${X}, _, float[4]=1,1,0.75,0.5) => Resize:resize-shrinks-evenly
Transpose (uint8[2,3]) ! => Transpose:input-0-boundary
Concat <axis = 0> (uint8[2], uint8[2]) => ok
MaxPool <kernel_shape = [2,2]> (uint8[1,4,8,8]) => ok
Resize <mode = "linear"> (uint8[1,4,8,8], _, float[4]=1,1,2,2) => ok
QLinearConv (uint8[1,4,8,8], float=1, uint8=0, int8[4,4,3,3]=1, float[4]=1, int8[4]=0, float=1, uint8=0, int32[4]=1) => ok
QLinearConv <dilations = [1,1]; group = 2> (uint8[1,4,8,8], float=1, uint8=0, uint8[4,2,3,3]=1, float=1, uint8=0, float=1, uint8=0) => ok
LayerNormalization (${X}, float[8]=1) => LayerNormalization:operator`;

const qnn = `
Relu (float[N,4]) => shape:dynamic shape:dynamic
Relu (double[4]) => type:double
NonZero (${X}) => NonZero:operator
ReduceProd (${X}) => ReduceProd:operator
Sum (float[4], float[4], float[4]) => ok
Sum (float[4]) => Sum:inputCount
Add (float[4]~uint8, float[4]~uint16) -> 1~uint8 @21 => ok
Add (float[1,2,2,2,2,2], float[2]) => Add:input-all-output-all-rank Add:input-all-output-all-rank
Add (int64[1,2,2,2,2], int64[2]) ! => any:no-wide-int64-at-boundary
IsNaN (${X}) => ok
Neg (int32[4]) => type:int32
Equal (bool[4], bool[4]) => type:bool
Asin (${X}) => Asin:inUnit
Cast <to = 7> (float[4]) ! => Cast:to-type-5
Cast <to = 7> (float[4]) => ok
Conv <dilations = [2,2,2]> (float[1,1,5,5,5], float[1,1,2,2,2]=1) => Conv:dilations-value
Gather (float[2,2,2,2,2], int64[1]=0) => Gather:axis-value
GridSample (float[1,1,2,2,2], float[1,2,2,2,3]) @20 => GridSample:input-0-rank
MatMul (float[1,2,2,2,3], float[3,5]=1) => MatMul:input-all-output-all-rank-2 MatMul:input-all-output-all-rank-2
MatMul (float[1,2,2,2,3], float[3]) => MatMul:input-all-output-all-rank-3
AveragePool <kernel_shape = [3,3]; strides = [2,2]; ceil_mode = 1> (${X}) => AveragePool:windows-fit
AveragePool <kernel_shape = [2,2]; ceil_mode = 1; count_include_pad = 1; pads = [0,0,0,0]> (${X}) => ok
AveragePool <kernel_shape = [2,2]; strides = [2,2]; pads = [0,0,0,0]> (${X}) => ok
ConvTranspose <auto_pad = "SAME_UPPER"; output_padding = [0,0]> (${X}, ${W}) => ok
Sigmoid (${X}~uint16) -> 1~uint16 @21 => Sigmoid:quantized-result-stays-inside
Resize <nearest_mode = "floor"> ${DOUBLING} => Resize:coordinate_transformation_mode-value-5
Resize ${DOUBLING} => ok
Resize (${X}, _, float[4]=1,1,1.5,1.5) => Resize:resize-grows-evenly
Resize <${COORDINATES} = "pytorch_half_pixel"; nearest_mode = "round_prefer_ceil"> ${DOUBLING} => ok
Conv (${X}~uint8, ${W}~int8/axis=0, float[4]=1~int32) -> 1~uint8 => ok
Conv (${X}~int8, ${W}~int8) -> 1~int8 => ok
Conv (${X}~int8, ${W}~uint8/axis=1) -> 1~int8 => Conv:input-1-channelAxis
ConvTranspose <dilations = [1,1]> (${X}~uint8, ${W}~int8/axis=1) -> 1~uint8 => ok
ConvTranspose (${X}~uint8, float[4,4,3,3]~int8) -> 1~uint8 => ok
Conv (${X}~uint8, float[4,4,3,3]~int8/axis=0) -> 1~uint8 => Conv:input-1-perChannel
Gemm (float[2,4]~uint8, float[4,3]~uint8, float[1,3]~int32) -> 1~uint8 => ok
Gemm <transA = 1> (float[4,2], float[4,3], float[1]) => ok
Gemm (float[2,4]~uint8, float[4,3]~uint8, float[1]~int32) -> 1~uint8 => Gemm:bias-has-every-column
MaxPool <kernel_shape = [2,2,2]> (float[1,4,8,8,8]) => MaxPool:input-0-rank
AveragePool <kernel_shape = [2,2,2]> (float[1,4,8,8,8]) => ok
LayerNormalization <axis = 3> (${X}, float[8]=1) => ok
LayerNormalization <axis = -2> (${X}, float[8,8]=1) => LayerNormalization:axis-is-last
Einsum <equation = "abxy,abzy->abxz"> (${X}, ${X}) => ok
Einsum <equation = "ij,jk"> (float[2,2], float[2,2]) => Einsum:einsum-is-matrix-product
Einsum <equation = "ij,jk->ki"> (float[2,2], float[2,2]) => Einsum:einsum-is-matrix-product
Einsum <equation = "bhwc,wkc->bhwk"> (${X}, float[8,2,8]) => ok
Einsum <equation = "bhwc,wkc->bhwk"> (${X}~uint8, float[8,2,8]~uint8) -> 1~uint8 => Einsum:einsum-needs-no-reduction
Erf (${X}) => Erf:erf-in-gelu
Pad <mode = "reflect"> (float[4], int64[2]=3,3) => ok
Pad <mode = "reflect"> (float[4], int64[2]=0,4) => Pad:reflection-fits
Pad (float[4], int64[2]=1, _, int64[1]=0) => Pad:input-3-present
Concat <axis = 0> (float[0], float[2]) => ok
Concat <axis = 0> (float[0], float[0]) => Concat:output-0-dims
Resize <${NEAREST}> ${DOUBLING} => ok
Resize <${COORDINATES} = "asymmetric"> ${DOUBLING} => Resize:nearest_mode-value
Resize <${NEAREST}> (float[1,4,8], _, float[3]=1,1,2) => ok
Resize <${COORDINATES} = "align_corners"; nearest_mode = "round_prefer_ceil"> (float[1,4,8], _, float[3]=1,1,2) => ok
Resize <mode = "linear"> (${X}, _, float[4]=1,2,2,1) => Resize:resizes-spatial-axes
LSTM <hidden_size = 2; activations = ["Sigmoid","Tanh","Tanh"]> (float[3,1,4], float[1,8,4]=1, float[1,8,2]=1) => LSTM:activations-value
LSTM <hidden_size = 2; activations = ["sigmoid","tanh","tanh"]> (float[3,1,4], float[1,8,4]=1, float[1,8,2]=1) => ok
LSTM <hidden_size = 2> (float[3,2,4], float[1,8,4]=1, float[1,8,2]=1, _, int32[2]=2,3) => LSTM:input-4-value
QuantizeLinear (${X}, float=1, uint8=0) ! => QuantizeLinear:input-0-boundary
DequantizeLinear (uint8[1,4], float[4]=1) => DequantizeLinear:input-0-perChannel`;

const openvino = `
Relu (float[N,4]) => ok
Relu (float) => Relu:no-computed-scalar
Add (float, float) => ok
Relu (double[4]) => type:double type:double
IsNaN (${X}) => IsNaN:operator
Attention (${X}, ${X}, ${X}) => Attention:is-avoided
GridSample <mode = "linear"> (${X}, float[1,2,2,2]) @20 => GridSample:mode-value
GridSample <mode = "bilinear"> (${X}, float[1,2,2,2]) @18 => ok
ReduceSum <keepdims = 0> (${X}, int64[1]=1) => ok
ReduceL1 <axes = [1]> (${X}) @13 => ReduceL1:axes-present
Sum (${X}) ! => Sum:input-0-boundary
ScatterND <reduction = "add"> (float[4], int64[1,1], float[1]) => ScatterND:reduction-value`;

const HEADS = "com.microsoft.MultiHeadAttention <num_heads = 2> (float[2,3,8], float[2,3,8], float[2,3,8], _, _";
const GROUPED = "com.microsoft.GroupQueryAttention";
const TABLE = "com.microsoft.GatherBlockQuantized (uint4[4,32], int32[2], float[4,1]";

const webgpu = `
${HEADS}, float[2,2,3,3]) => ok
${HEADS}, float[2,2,1,3]) => com.microsoft.MultiHeadAttention:mask-has-every-query
${HEADS}, float[2,1,3,3]) => com.microsoft.MultiHeadAttention:mask-has-every-head
${HEADS}, float[1,2,3,3]) => com.microsoft.MultiHeadAttention:mask-has-every-head
${GROUPED} <softcap = 0.0; smooth_softmax = 0; rotary_interleaved = 0; local_window_size = -1> (float[1,2,4]) => ok
${GROUPED} <softcap = 2.0> (float[1,2,4], _, _, _, _, _, _, _, _, _, float[1]) => ${GROUPED}:softcap-value ${GROUPED}:input-10-11-present
${TABLE}, uint4[4,1]=0) @21 => ok
${TABLE}, uint4[4,1]=1) @21 => com.microsoft.GatherBlockQuantized:input-3-value
${TABLE}) @21 => com.microsoft.GatherBlockQuantized:input-3-present
com.microsoft.Attention <unidirectional = 0> (float[1,2,4], float[4,12]=1, float[12]=1) => ok
com.microsoft.FusedConv <kernel_shape = [3,3]> (${X}, ${W}) => ok
com.microsoft.MatMulNBits <bits = 2; block_size = 64> (float[1,64], uint8[4,1,16], float[4,1], uint8[4,1]) => ok
com.microsoft.SkipSimplifiedLayerNormalization (float[2,3,4], float[1,3,4], float[4]) => com.microsoft.SkipSimplifiedLayerNormalization:input-0-1-axis-0-dims
Conv <kernel_shape = [1,1,1]; auto_pad = "SAME_LOWER"> (float[1,1,2,2,2], float[1,1,1,1,1]) => Conv:auto_pad-value
Split <axis = -1; num_outputs = 2> (float[2,4]) -> 2 => Split:axis-value
Gemm <alpha = 0.5> (float16[2,4], float16[4,3]) => Gemm:alpha-value
DequantizeLinear (int8[2,4], float=1) => DequantizeLinear:one-scale-for-odd-size
DequantizeLinear (int8[2,4], float[4]=1, int8[4]=1) => ok
DequantizeLinear (uint8[2,4], float[4]=1, uint8[4]=1) => DequantizeLinear:input-2-value
Relu (float[4]) @26 => ok
Relu (float[4]) @27 => opset:too-new
com.microsoft.GatherBlockQuantized (int4[4,32], int32[2], float[4,1]) => com.microsoft.GatherBlockQuantized:input-0-type-2
com.microsoft.GatherBlockQuantized (uint8[4,16], int32[2], float[4,1]) => type:uint8
com.microsoft.MatMulNBits <bits = 4; block_size = 32> (float[1,32], uint8[4,1,16], float[4,1]) => ok
com.microsoft.MatMulNBits <bits = 4; block_size = 64> (float[1,64], uint8[4,1,32], float[4,1]) => com.microsoft.MatMulNBits:block_size-value
com.microsoft.MatMulNBits <bits = 8> (float[1,32], uint8[4,1,32], float[4,1]) => com.microsoft.MatMulNBits:bits-value
com.microsoft.MultiHeadAttention <num_heads = 1; scale = 0.5> (float[1,2,4]) => ok
com.microsoft.MultiHeadAttention <num_heads = 1; scale = 0.3> (float[1,2,4]) => com.microsoft.MultiHeadAttention:scale-is-whole-or-default
com.microsoft.MultiHeadAttention <unidirectional = 0> (float[1,2,4]) => ok
com.microsoft.MultiHeadAttention <unidirectional = 1> (float[1,2,4]) => com.microsoft.MultiHeadAttention:unidirectional-value
Conv <kernel_shape = [3,3]> (float[N,4,H,W], float[4,4,3,3]) @21 => ok
Conv <dilations = [1,1]; strides = [1,1]> (${X}, ${W}) => ok
Conv (${X}, ${W}) => Conv:kernel_shape-present Conv:kernel_shape-present-2
Conv (${X}, ${W}) @22 => opset:too-new
Reshape (${X}, int64[2]) @22 => ok
Reshape (int64[4], int64[2]) @23 => opset:too-new type:int64
Add (int64[4], int64[4]) => type:int64 type:int64
Add (int32[4], int32[4]) => ok
Split <num_outputs = 2> (float16[4]) -> 2 => type:float16
Cast <to = 7> (float[4]) => type:int64
Where (bool[4], int64[4], int64[4]) => type:int64 type:int64
MaxPool <kernel_shape = [2,2]; ceil_mode = 1> (${X}) => MaxPool:ceil_mode-value
GridSample (${X}, float[1,2,2,2]) @20 => opset:too-new
Resize <mode = "linear"> (float[2,2,2,2,2], _, float[5]=1,1,2,2,2) => ok
Resize <mode = "linear"> (${X}, _, float[4]=1,2,2,2) => Resize:resizes-up-to-3-spatial-axes
Resize <mode = "cubic"> (float[1,4,8], _, float[3]=1,1,2) => Resize:resizes-matrix-or-image
ScatterND <reduction = "add"> (float16[4], int64[1,1], float16[1]) => ScatterND:reduction-value
And (bool[4], bool[4]) => And:operator
HardSwish (${X}) => ok
HardSwish (${X}) @22 => opset:too-new
CastLike (float[4], float16[1]) => ok
CastLike (float[4], int64[1]) => type:int64
GroupNormalization <num_groups = 2> (${X}, float[4]=1, float[4]=0) @21 => ok
Softplus (${X}) => Softplus:operator`;

const native = `
Conv (${X}, ${W}) @22 => ok
AveragePool <kernel_shape = [2,2]; ceil_mode = 1> (${X}) @18 => ok
AveragePool <kernel_shape = [2,2]> (${X}) @19 => ok
Sin (${X}) @22 => opset:too-new
RMSNormalization (${X}, float[8]=1) @23 => ok
Attention (${X}, ${X}, ${X}) @23 => Attention:operator
Slice (int32[4], int64[1]=0, int64[1]=1) => type:int32
And (bool[4], bool[4]) => ok
Clip (${X}) @10 => opset:too-old
GridSample (${X}, float[1,2,2,2]) => ok`;

const onCpu = `
ScatterElements <reduction = "add"> (float16[4], int64[2], float16[2]) => ScatterElements:reduction-value
com.microsoft.Attention <do_rotary = 0> (float[1,2,4], float[4,12]=1, float[12]=1) => ok
Relu (float16[4]) => ok
Relu (int64[4]) @21 => type:int64
HardSwish (${X}) => ok
Erf (double[4]) => type:double
GlobalLpPool (${X}) @22 => opset:too-new
OneHot (int64[2], int64=3, int32[2]) => OneHot:input-2-type-8
SimplifiedLayerNormalization (float[2,4], float[4]=1) => ok
Attention (${X}, ${X}, ${X}, float[1,1,1,8]) @23 => Attention:mask-has-every-query
LSTM <hidden_size = 2; layout = 1> (float[3,1,4], float[1,8,4]=1, float[1,8,2]=1) => LSTM:layout-value`;

const cpu = `${onCpu}
Relu (float[4]) @28 => ok`;

const wasm = `${onCpu}
Relu (float[4]) @27 => opset:too-new
com.microsoft.MatMulNBits <block_size = 512> (float[1,512], uint8[4,1,256], float[4,1]) => com.microsoft.MatMulNBits:block_size-value`;

const cann = `
Add (int64[N], int64[N]) => ok
Relu (${X}) @7 => opset:too-old
Tan (${X}) => Tan:operator
Gelu (${X}) => Gelu:operator
com.microsoft.Relu (${X}) => com.microsoft.Relu:operator`;

const RECURRENT = "(float[3,1,4], float[1,8,4]=1, float[1,8,2]=1)";

const cuda = `
Relu (float[N,4]) => ok
Abs (bfloat16[4]) @13 => ok
Add (int8[4], int8[4]) @14 => ok
Add (int8[4], int8[4]) @13 => type:int8 type:int8
Add (float[4], float[4]) @6 => opset:too-old
Max (float[4], float[4], float[4]) => ok
Max (int8[4], int8[4], int8[4]) => type:int8 type:int8 type:int8
Where (bool[4], bool[4], bool[4]) => type:bool type:bool
Cast <to = 8> (float[4]) => type:string
Tan (float[4]) => Tan:operator
NonMaxSuppression (float[1,3,4], float[1,1,3]) => ok
MatMulInteger (uint8[2,2], int8[2,2]) => type:uint8
ArgMax <select_last_index = 1> (${X}) => ArgMax:select_last_index-value
ConvTranspose <pads = [0,0,1,1]> (${X}, ${W}) => ConvTranspose:pads-symmetric
GRU <hidden_size = 2> ${RECURRENT} => GRU:linear_before_reset-value
GRU <hidden_size = 2; linear_before_reset = 1; activations = ["Sigmoid","Tanh"]> ${RECURRENT} => ok
GRU <hidden_size = 2; linear_before_reset = 1; activation_alpha = [1.0]; activation_beta = [1.0]; activations = ["Elu","Tanh"]> ${RECURRENT} => GRU:activation_alpha-present GRU:activation_beta-present GRU:activations-value
LSTM <hidden_size = 2; activation_alpha = [1.0]; activation_beta = [1.0]; activations = ["Elu","Tanh","Tanh"]> ${RECURRENT} => LSTM:activation_alpha-present LSTM:activation_beta-present LSTM:activations-value
RNN <hidden_size = 2; activation_alpha = [1.0]; activation_beta = [1.0]; activations = ["Elu"]> ${RECURRENT} => RNN:activation_alpha-present RNN:activation_beta-present RNN:activations-value
LSTM <hidden_size = 2; layout = 1> ${RECURRENT} => LSTM:layout-value
com.microsoft.NhwcConv (${X}, ${W}) => ok
com.microsoft.FastGelu (float16[4]) => ok
com.microsoft.FastGelu (int32[4]) => type:int32`;

export const expectations = Object.entries({
  tensorrt,
  coreml,
  nnapi,
  qnn,
  openvino,
  webgpu,
  "webgpu-native": native,
  cann,
  cuda,
  cpu,
  wasm,
}).flatMap(([target, lines]) =>
  lines
    .trim()
    .split("\n")
    .map((text) => {
      const arrow = text.lastIndexOf(" => ");
      const causes = text.slice(arrow + 4);
      return { target, line: text.slice(0, arrow), causes: causes === "ok" ? [] : causes.split(" ") };
    }),
);
