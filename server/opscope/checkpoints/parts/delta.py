"""The gated delta rule: linear attention whose state has a fixed size."""

from opscope.checkpoints.builder import Builder
from opscope.checkpoints.parts.layers import ACTIVATIONS, Norm, activate, convolution, linear
from opscope.checkpoints.settings import Settings
from opscope.ir import Value


def delta_net(b: Builder, s: Settings, x: Value, state: str) -> Value:
    width, taps = s.size("hidden_size"), s.size("linear_conv_kernel_dim")
    key_heads, key_size = s.size("linear_num_key_heads"), s.size("linear_key_head_dim")
    heads, size = s.size("linear_num_value_heads"), s.size("linear_value_head_dim")
    group = s.share("linear_num_value_heads", "linear_num_key_heads")
    keys, values = key_heads * key_size, heads * size

    # Both projections are laid out key head by key head.
    qkvz = b.regroup(linear(b, "in_proj_qkvz", x, width, 2 * keys + 2 * values, False), key_heads, -1)
    *qkv, z = b.split(qkvz, key_size, key_size, group * size, group * size)
    rates = b.regroup(linear(b, "in_proj_ba", x, width, 2 * heads, False), key_heads, 2 * group)
    beta, decay = (b.regroup(half, heads) for half in b.split(rates, group, group))

    channels = 2 * keys + values
    flat = [b.regroup(part, total) for part, total in zip(qkv, (keys, keys, values), strict=True)]
    mixed = b.op("Transpose", b.op("Concat", *flat, axis=-1), perm=[0, 2, 1])
    mixed = convolution(b, "conv1d", mixed, (channels, 1, taps), False, group=channels, pads=[taps - 1, 0])
    mixed = b.op("Transpose", activate(b, mixed, s.choice("hidden_act", ACTIVATIONS)), perm=[0, 2, 1])
    q, k, v = b.split(mixed, keys, keys, values)
    q, k = (b.regroup(b.op("LpNormalization", b.regroup(each, key_heads, key_size)), keys) for each in (q, k))

    decay = b.op("Softplus", b.op("Add", decay, b.weight("dt_bias", heads)))
    decay = b.op("Mul", decay, b.op("Neg", b.op("Exp", b.weight("A_log", heads))))
    counts = {"q_num_heads": key_heads, "kv_num_heads": key_heads, "v_num_heads": heads}
    x, last = b.ops(2, "LinearAttention", q, k, v, None, decay, b.op("Sigmoid", beta), **counts)
    b.keep(state, last)

    x = Norm(size, s.number("rms_norm_eps"), True)(b, "norm", b.regroup(x, heads, size))
    x = b.op("Mul", x, b.op("Swish", b.regroup(z, heads, size)))
    return linear(b, "out_proj", b.regroup(x, values), values, width, False)
