"""StableHLO's operators, by their names without the dialect."""

from opscope.operators.notation import Meanings

MEANINGS = Meanings()
define = MEANINGS.define

_STARTS = " start#" * 8  # one operand for each axis

define("convolution", "convolution dynamic_conv", "X W* pads#")
define("linear", "dot dot_general einsum", "A* B*")
define("linear", "ragged_dot", "A* B* groups")
define("embedding", "gather dynamic_gather torch_index_select", "data* indices")
define("normalization", "batch_norm_inference batch_norm_training", "X scale* B* mean* var*")
define("normalization", "batch_norm_grad", "X scale mean var dY", trains=True)
define("pooling", "reduce_window", "X state")
define("pooling", "select_and_scatter", "X source state")
define("activation", "logistic tanh erf erfc", "X")
define("activation", "clamp", "min X max")

define("arithmetic", "add", "A* B*", joins=True)
define("arithmetic", "subtract multiply divide power maximum minimum", "A* B*")
define(
    "arithmetic",
    """and or xor compare remainder atan2 complex shift_left shift_right_arithmetic shift_right_logical
    next_after polygamma zeta mulhi""",
    "A B",
)
define(
    "arithmetic",
    """abs cbrt ceil floor count_leading_zeros popcnt cosine sine tan exponential exponential_minus_one log
    log_plus_one negate not sign round_nearest_afz round_nearest_even rsqrt sqrt square real imag conj
    is_finite is_inf is_neg_inf is_pos_inf acos acosh asin asinh atan atanh cosh sinh erf_inv digamma lgamma
    bessel_i1e reduce_precision map""",
    "X",
)
define("arithmetic", "select", "if then else")
define("reduction", "reduce", "X state")
define("reduction", "sort top_k topk unary_einsum", "X")
define("other", "fft cholesky", "X")
define("other", "triangular_solve", "A B")

define("layout", "concatenate", "A* B* C* D*", concatenates=True)
define("layout", "reshape transpose slice reverse convert bitcast_convert", "X", carries_constant=True)
define("layout", "dynamic_reshape", "X shape#", carries_constant=True)
define("layout", "dynamic_slice real_dynamic_slice", "X" + _STARTS, carries_constant=True)
define("layout", "pad dynamic_pad", "X value low# high# interior#", carries_constant=True)
define("layout", "dynamic_update_slice", "data updates" + _STARTS)
define("layout", "scatter", "data indices updates")
define("layout", "set_dimension_size", "X size#")
define("layout", "get_dimension_size", "X", reads_shape=True)
# Other sets broadcast without saying so, and their pictures have no box for it.
define(
    "layout",
    "broadcast broadcast_in_dim dynamic_broadcast_in_dim copy",
    "X shape#",
    role="plumbing",
    carries_constant=True,
    forwards=(0,),
)
define("layout", "tuple get_tuple_element optimization_barrier", role="plumbing")

define("quantization", "uniform_quantize uniform_dequantize", "X", carries_constant=True, requantizes=True)
define("data", "constant", role="constant")
define("data", "iota", carries_constant=True)
define("data", "dynamic_iota", "shape#")
define("data", "constant_like", "X", reads_shape=True)
define("data", "rng", "min max shape#")
define("data", "rng_bit_generator", "state")
define("data", "infeed recv replica_id partition_id create_token")

define("control", "if case", "if")
define("control", "while return after_all outfeed send async_start async_done")
define("control", "composite", opaque=True)  # unless the file has its decomposition
define("other", "custom_call", "X")
define(
    "other",
    """all_gather all_reduce all_to_all reduce_scatter collective_broadcast collective_permute
    collective_reduce""",
    "X",
)

MEANINGS.perform(
    {
        "add": "add",
        "subtract": "subtract",
        "multiply": "multiply",
        "divide": "divide",
        "negate": "negate",
        "power": "power",
        "square": "square",
        "sqrt": "sqrt",
        "rsqrt": "rsqrt",
        "exp": "exponential",
        "erf": "erf erfc",
        "sin": "sine",
        "cos": "cosine",
        "clip": "clamp maximum minimum",
        "compare": "compare is_finite is_inf is_neg_inf is_pos_inf",
        "logic": "and or xor not",
        "select": "select",
        "sigmoid": "logistic",
        "tanh": "tanh",
        "top_k": "top_k topk",
        "matmul": "dot dot_general einsum",
        "reshape": "reshape dynamic_reshape",
        "transpose": "transpose",
        "broadcast": "broadcast broadcast_in_dim dynamic_broadcast_in_dim",
        "slice": "slice dynamic_slice real_dynamic_slice",
        "gather": "gather dynamic_gather torch_index_select",
        "scatter": "scatter dynamic_update_slice",
        "cast": "convert",
        "range": "iota dynamic_iota",
        "varies": "reduce",
    }
)
