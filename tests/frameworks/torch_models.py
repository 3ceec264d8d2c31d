"""Small PyTorch models, and what PyTorch itself says of them."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


class Inverted(nn.Module):
    def __init__(self, width: int):
        super().__init__()
        wide = 3 * width
        self.expand = nn.Sequential(
            nn.Conv2d(width, wide, 1, bias=False), nn.BatchNorm2d(wide), nn.ReLU6(True)
        )
        self.depthwise = nn.Conv2d(wide, wide, 5, padding="same", groups=wide)
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(wide, wide, 1), nn.Hardsigmoid())
        self.project = nn.Conv2d(wide, width, 1)

    def forward(self, x):
        y = F.hardswish(self.depthwise(self.expand(x)))
        y = self.project(y * self.gate(y))
        y += x
        return y


def mobile():
    stem = nn.Conv2d(3, 8, 3, 2, 1), nn.MaxPool2d(3, 2, ceil_mode=True)
    return nn.Sequential(
        *stem, *(Inverted(8) for _ in range(3)), nn.AvgPool2d(2), nn.Flatten(), nn.Linear(128, 5)
    )


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(
            nn.ReflectionPad2d(1), nn.Conv2d(3, 4, 3), nn.InstanceNorm2d(4, affine=True)
        )
        self.down = nn.Sequential(nn.Conv2d(4, 8, 3, 2, 2, 2), nn.GroupNorm(2, 8), nn.PReLU())
        self.up = nn.ConvTranspose2d(8, 4, 3, 2, 1, 1, groups=2)
        self.grow = nn.Upsample(scale_factor=2.0)
        self.last = nn.Sequential(nn.Conv2d(16, 12, 1), nn.PixelShuffle(2))

    def forward(self, x):
        skip = self.first(x)
        low = self.down(skip)
        joined = torch.cat([self.up(low), self.grow(low), skip], 1)
        return F.interpolate(self.last(joined), x.shape[-2:], mode="bilinear")


class Detector(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = nn.ModuleList(nn.Conv2d(3, 14, 3, stride, 1) for stride in (2, 4))
        self.score = nn.Linear(7, 2)

    def forward(self, x):
        found = []
        for head in self.heads:
            y = head(x)
            batch, _, height, width = y.shape
            y = y.view(batch, 2, 7, height, width).permute(0, 1, 3, 4, 2).contiguous().sigmoid()
            rows, columns = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
            y[..., :2] = y[..., :2] * 2 + torch.stack((columns, rows), 2).float()
            found.append(y.view(batch, -1, 7))
        best, which = self.score(torch.cat(found, 1)).max(-1)
        return best.topk(5)[0], which[:, ::2]


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(50, 12, padding_idx=0)
        self.lstm = nn.LSTM(12, 10, 2, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(20, 6)
        self.out = nn.Linear(6, 4)

    def forward(self, ids):
        states, (last, _) = self.lstm(self.embed(ids))
        states, _ = self.gru(states.transpose(0, 1))
        return F.log_softmax(self.out(states), -1), last[-1]


class Stepper(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.LSTMCell(6, 8)
        self.out = nn.Linear(8, 3)

    def forward(self, x):
        h = c = x.new_zeros(x.size(0), 8)
        states = []
        for step in range(x.size(1)):
            h, c = self.cell(x[:, step], (h, c))
            states.append(h)
        return self.out(torch.stack(states, 1))


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(6, 6)

    def forward(self, x):
        at = 0
        while at < x.size(0):
            x = self.layer(x).tanh()
            at += 1
        return x


class Translator(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(40, 16)
        self.core = nn.Transformer(16, 2, 2, 2, 24, batch_first=True)
        self.head = nn.Linear(16, 40, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, source, target):
        mask = torch.triu(torch.full((target.size(1), target.size(1)), -math.inf), 1)
        return self.head(self.core(self.embed(source), self.embed(target), tgt_mask=mask))


class Attended(NamedTuple):
    result: Tensor
    scores: Tensor


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv = nn.Linear(16, 48)
        self.register_buffer("mask", torch.ones(32, 32).tril())

    def forward(self, x, bias: Tensor | None = None):
        batch, length, width = x.size()
        q, k, v = [
            each.view(batch, length, 2, width // 2).transpose(1, 2) for each in self.qkv(x).split(width, 2)
        ]
        scores = torch.einsum("bhqd,bhkd->bhqk", q, k) / math.sqrt(k.size(-1))
        if bias is not None:
            scores = scores + bias
        with torch.no_grad():
            hidden = self.mask[:length, :length] == 0
        y = scores.masked_fill(hidden, -math.inf).softmax(-1) @ v + F.scaled_dot_product_attention(q, k, v)
        return Attended(y.transpose(1, 2).reshape(x.shape), scores)


def audio():
    layers = nn.Conv1d(2, 6, 4, 2, padding_mode="circular", padding=1), nn.BatchNorm1d(6), nn.GLU(1)
    return nn.Sequential(*layers, nn.ConvTranspose1d(3, 2, 4, 2), nn.AdaptiveMaxPool1d(7), nn.LayerNorm(7))


def video():
    return nn.Sequential(
        nn.Conv3d(2, 4, 3, (1, 2, 2)), nn.Dropout3d(), nn.MaxPool3d((1, 2, 2)), nn.Flatten(2)
    )


def ids(*shape):
    return torch.randint(1, 40, shape)


MODELS = {
    "mobile": (mobile, [torch.randn(2, 3, 34, 34)]),
    "unet": (UNet, [torch.randn(1, 3, 16, 24)]),
    "detector": (Detector, [torch.randn(2, 3, 16, 16)]),
    "tagger": (Tagger, [ids(3, 7)]),
    "stepper": (Stepper, [torch.randn(2, 70, 6)]),
    "counter": (Counter, [torch.randn(5, 6)]),
    "translator": (Translator, [ids(2, 9), ids(2, 5)]),
    "attention": (Attention, [torch.randn(2, 5, 16)]),
    "audio": (audio, [torch.randn(2, 2, 40)]),
    "video": (video, [torch.randn(1, 2, 5, 12, 12)]),
}


def facts(module, example):
    """The fused kernels are switched off, since the counter does not see into them."""
    torch.backends.mha.set_fastpath_enabled(False)
    with (
        FlopCounterMode(display=False) as counter,
        sdpa_kernel(SDPBackend.MATH),
        torch.backends.mkldnn.flags(enabled=False),
    ):
        results = module(*example)
    statistics = [buffer for name, buffer in module.named_buffers() if ".running_" in name]
    return {
        "params": sum(tensor.numel() for tensor in (*module.parameters(), *statistics)),
        "macs": counter.get_total_flops() // 2,
        "outputs": [
            [str(each.dtype).removeprefix("torch."), list(each.shape)]
            for each in ([results] if isinstance(results, Tensor) else results)
        ],
    }


def scripts(module, example):
    scripted = torch.jit.script(module)
    return {
        "script": scripted,
        "trace": torch.jit.trace(module, example),
        "frozen": torch.jit.freeze(scripted),
    }
