"""The inputs and body of one model for each operator that ONNX's backend tests leave out. Every input is all ones."""

MS, ML = "com.microsoft.", "ai.onnx.ml."
SCALE = "float s, uint8 z"
TREE = """nodes_treeids = [0], nodes_nodeids = [0], nodes_featureids = [0], nodes_modes = ["LEAF"], nodes_values = [0.0],
    nodes_truenodeids = [0], nodes_falsenodeids = [0]"""
GQA_LENGTHS = """n = Shape <start = 1, end = 2> (q)
    p = Shape <start = 2, end = 3> (c)
    t = Add (n, p)
    total = Cast <to = 6> (t)
    last = Sub (total, one)"""

CASES = [
    ("float[P,PP,8] x, float[8,24] w, float[24] b", f"y = {MS}Attention <num_heads = 2> (x, w, b)"),
    (
        "float[P,PP,8] x, float[8,20] w, float[20] b",
        f"y = {MS}Attention <num_heads = 2, qkv_hidden_sizes = [8, 8, 4]> (x, w, b)",
    ),
    (
        "float[P,PP,8] x, float[8,24] w, float[24] b, float[2,P,2,PC,4] c",
        f"y, k = {MS}Attention <num_heads = 2> (x, w, b, , c)",
    ),
    ("uint8[P,PP,8] x, uint8[8,24] w, float[24] b, float s", f"y = {MS}QAttention <num_heads = 2> (x, w, b, s, s)"),
    ("float[P,PP,8] q, float[P,PC,8] k, float[P,PC,4] v", f"y = {MS}MultiHeadAttention <num_heads = 2> (q, k, v)"),
    ("float[P,PP,8] q, float[P,2,PC,4] k", f"y = {MS}MultiHeadAttention <num_heads = 2> (q, k, k)"),
    ("float[P,PP,8] q, float[P,2,PC,4] c", f"y, k, v = {MS}MultiHeadAttention <num_heads = 2> (q, q, q, , , , c, c)"),
    (
        "float[1,PP,32] q, float[1,PP,16] k, float[1,2,C,8] c, int32[1] one",
        f"{GQA_LENGTHS}\ny, pk, pv = {MS}GroupQueryAttention <num_heads = 4, kv_num_heads = 2> (q, k, k, c, c, last, total)",
    ),
    (
        "float[1,PP,64] q, float[1,2,C,8] c, int32[1] one",
        f"{GQA_LENGTHS}\ny, pk, pv = {MS}GroupQueryAttention <num_heads = 4, kv_num_heads = 2> (q, , , c, c, last, total)",
    ),
    ("float[P,PP,8] x, int64[P,PP] i, float[16,2] c", f"y = {MS}RotaryEmbedding (x, i, c, c)"),
    ("float[P,PP,8] x, float[8] g", f"y, , , t = {MS}SkipLayerNormalization (x, x, g)"),
    ("float[P,PP,8] x, float[8] g", f"y, , , t = {MS}SkipSimplifiedLayerNormalization (x, x, g)"),
    ("float[P,PP,8] x, float[8] g", "y, d = SimplifiedLayerNormalization (x, g)"),
    ("int32[P,PP] i, float[16,8] e, float[8] g", f"y, m, t = {MS}EmbedLayerNormalization (i, i, e, e, e, g, g, i)"),
    (
        "float[A,8] x, float[8] b",
        f"a = {MS}Gelu (x)\nc = {MS}FastGelu (a, b)\nd = {MS}QuickGelu (c)\ny = {MS}BiasGelu (d, b)",
    ),
    (
        "float[P,PP,32] x, uint8[6,1,16] w, float[6] s",
        f"y = {MS}MatMulNBits <K = 32, N = 6, bits = 4, block_size = 32> (x, w, s)",
    ),
    ("uint8[4,16] w, int64[P,PP] i, float[4,1] s", f"y = {MS}GatherBlockQuantized <block_size = 32> (w, i, s)"),
    ("uint8[4,32] w, int64[P] i, float[4,1] s", f"y = {MS}GatherBlockQuantized <block_size = 32, bits = 8> (w, i, s)"),
    ("float[P,3,PP] x, float[P,5,3] w", f"y = {MS}FusedMatMul <transA = 1, transB = 1> (x, w)"),
    ("float[PP,P,3] x, float[3,P,5] w", f"y = {MS}FusedMatMul <transBatchA = 1, transBatchB = 1> (x, w)"),
    ("float[P,2,PP,5] x, float[4,2,1,3] w", f'y = {MS}FusedConv <activation = "Relu"> (x, w)'),
    ("float[P,3] x, float[5,3] w", f'y = {MS}FusedGemm <activation = "Relu", transB = 1> (x, w)'),
    (f"float[P,PP,3] x, uint8[3,5] w, {SCALE}", f"y = {MS}DynamicQuantizeMatMul (x, w, s, z)"),
    (f"uint8[P,PP,3] x, uint8[3,5] w, {SCALE}", f"y = {MS}MatMulIntegerToFloat (x, w, s, s)"),
    (
        f"uint8[P,3] x, uint8[3,5] w, {SCALE}",
        f"f = {MS}QGemm (x, s, z, w, s, z)\ny = {MS}QGemm (x, s, z, w, s, z, , s, z)",
    ),
    (
        f"uint8[P,1] a, uint8[PP] b, {SCALE}",
        f"c = {MS}QLinearAdd (a, s, z, b, s, z, s, z)\ny = {MS}QLinearSigmoid (c, s, z, s, z)",
    ),
    (f"uint8[P,3] a, uint8[P,PP] b, {SCALE}", f"y = {MS}QLinearConcat <axis = 1> (s, z, a, s, z, b, s, z)"),
    (f"uint8[P,PP,6,3] x, {SCALE}", f"y = {MS}QLinearGlobalAveragePool <channels_last = 1> (x, s, z, s, z)"),
    (
        f"uint8[P,3,PP,6] x, {SCALE}",
        f"y = {MS}QLinearAveragePool <kernel_shape = [1, 2], strides = [2, 2]> (x, s, z, s, z)",
    ),
    (
        f"uint8[P,PP,6,3] x, uint8[4,3,1,2] w, {SCALE}",
        f"y = {MS}QLinearConv <channels_last = 1> (x, s, z, w, s, z, s, z)",
    ),
    (f"float[P,3] x, {SCALE}", f"q = {MS}QuantizeLinear (x, s, z)\ny = {MS}DequantizeLinear (q, s, z)"),
    (
        "float[P,PP,3] x, uint8[1,3,8] w, uint8[1,2,8] r, float[1] s, uint8[1] z",
        f"y, h, c = {MS}DynamicQuantizeLSTM <hidden_size = 2> (x, w, r, , , , , , s, z, s, z)",
    ),
    (
        "float[P,2] x",
        f"y, p = {ML}LinearClassifier <coefficients = [1.0, 2.0], intercepts = [0.0], classlabels_ints = [0, 1]> (x)",
    ),
    (
        "float[P,1] x",
        f"""y, p = {ML}LinearClassifier <coefficients = [1.0, 2.0, 3.0], intercepts = [0.0, 0.0, 0.0], classlabels_strings = ["a", "b", "c"]> (x)
        m = {ML}ZipMap <classlabels_strings = ["a", "b", "c"]> (p)""",
    ),
    ("float[2] x", f"y = {ML}LinearRegressor <coefficients = [1.0, 2.0], intercepts = [0.0]> (x)"),
    (
        "float[P,2] x",
        f"y = {ML}SVMRegressor <coefficients = [1.0, 2.0], rho = [0.0], kernel_params = [0.0, 0.0, 0.0]> (x)",
    ),
    (
        "float[P,1] x",
        f"""y, p = {ML}SVMClassifier <coefficients = [1.0, 2.0], rho = [0.0], kernel_params = [0.0, 0.0, 0.0],
        support_vectors = [1.0, 2.0], vectors_per_class = [1, 1], classlabels_ints = [0, 1]> (x)""",
    ),
    (
        "float[P,2] x",
        f"""y, p = {ML}TreeEnsembleClassifier <{TREE}, class_treeids = [0], class_nodeids = [0], class_ids = [0],
        class_weights = [1.0], classlabels_int64s = [0, 1]> (x)""",
    ),
    (
        "float[P,2] x",
        f"""y = {ML}TreeEnsembleRegressor <{TREE}, target_treeids = [0], target_nodeids = [0], target_ids = [0],
        target_weights = [1.0], n_targets = 3> (x)""",
    ),
    (
        "float[P,2] x",
        f"a = {ML}Scaler <offset = [0.0], scale = [1.0]> (x)\ny = {ML}FeatureVectorizer <inputdimensions = [2, 3]> (a, x)",
    ),
    (
        "int64[P,2] x",
        f'c = {ML}CategoryMapper <cats_int64s = [1], cats_strings = ["a"]> (x)\ny = {ML}OneHotEncoder <cats_strings = ["a", "b"]> (c)',
    ),
    (
        "float[5] x, float[P,4] w, int64[PP] i",
        f"a = {ML}ArrayFeatureExtractor (w, i)\ny = {ML}ArrayFeatureExtractor (x, i)",
    ),
]
