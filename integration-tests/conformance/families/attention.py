"""Attention in its spellings, with each kind of mask."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from case import Case, Model, Sample, gaussian

LENGTH = 12
HEADS = (1, 4, LENGTH, 8)
TOKENS = (1, LENGTH, 16)


def fused(_: Model, q: Tensor, k: Tensor, v: Tensor) -> dict[str, Tensor]:
    attend = F.scaled_dot_product_attention
    window = torch.ones(LENGTH, LENGTH, dtype=torch.bool).tril().triu(-3)
    distance = (torch.arange(LENGTH)[:, None] - torch.arange(LENGTH)).abs()
    return {
        "plain": attend(q, k, v),
        "causal": attend(q, k, v, is_causal=True, scale=0.2),
        "window": attend(q, k, v, window),
        "biased": attend(q, k, v, (distance * -0.25).masked_fill(~window, -torch.inf)),
        "grouped": attend(q, k[:, :2], v[:, :2], is_causal=True, enable_gqa=True),
        "one key head": attend(q, k[:, :1], v[:, :1], enable_gqa=True),
        "fewer queries": attend(q[0, :, :1], k[0], v[0]),
    }


def written(_: Model, q: Tensor, k: Tensor, v: Tensor) -> dict[str, Tensor]:
    later = torch.ones(LENGTH, LENGTH).triu(1)
    scores = torch.einsum("bhid,bhjd->bhij", q, k) / 8**0.5
    shared = k[:, :2].repeat_interleave(2, 1)
    return {
        "filled": scores.masked_fill(later.bool(), -torch.inf).softmax(-1) @ v,
        "lowest": torch.where(later == 0, scores, torch.finfo().min).softmax(-1) @ v,
        "added": torch.einsum("bhij,bhjd->bihd", (scores - 1e4 * later).softmax(-1), v),
        "shares": (scores + later * -1e9).softmax(-1),
        "repeated heads": ((q * 0.3) @ shared.mT).softmax(-1) @ v,
    }


def padded(_: Model, q: Tensor, k: Tensor, v: Tensor, kept: Tensor) -> Tensor:
    """The mask is an input: booleans, additive floats, or a tokenizer's integers."""
    mask = kept[:, None, None]
    if mask.dtype == torch.int64:
        mask = (1.0 - mask.float()) * torch.finfo().min
    return F.scaled_dot_product_attention(q, k, v, mask)


def padding(dtype: torch.dtype) -> Tensor:
    kept = torch.arange(LENGTH)[None] < torch.randint(3, LENGTH + 1, ())
    return torch.where(kept, 0, -torch.inf) if dtype.is_floating_point else kept.to(dtype)


def rotary(m: Any, x: Tensor) -> Tensor:
    q, k, v = m.project(m.norm(x)).view(1, LENGTH, 3, 2, 8).permute(2, 0, 3, 1, 4)
    angles = torch.arange(LENGTH).float().outer(100 ** -torch.linspace(0, 1, 4)).repeat(1, 2)
    q, k = (
        t * angles.cos() + torch.cat((-t[..., 4:], t[..., :4]), -1) * angles.sin() for t in (q, k)
    )
    return x + F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)


def cases() -> Iterator[Case]:
    heads = gaussian(HEADS, HEADS, HEADS)
    yield from Case("fused", Model(fused), heads).in_both_spellings()
    yield from Case("written", Model(written), heads).in_both_spellings()
    for dtype in torch.bool, torch.float32, torch.int64:

        def draw(dtype: torch.dtype = dtype) -> Sample:
            return *heads(), padding(dtype)

        name = f"padded-{str(dtype).removeprefix('torch.')}"
        yield from Case(name, Model(padded), draw).in_both_spellings()

    block = Model(rotary, norm=nn.RMSNorm(16), project=nn.Linear(16, 48))
    yield from Case("rotary", block, gaussian(TOKENS)).in_both_spellings()
    cross = Model(
        lambda m, x, y, kept: m.attend(x, y, y, key_padding_mask=~kept),
        attend=nn.MultiheadAttention(16, 2, batch_first=True, add_bias_kv=True, kdim=6, vdim=6),
    )
    operands = gaussian((1, 5, 16), (1, LENGTH, 6))
    yield from Case("cross", cross, lambda: (*operands(), padding(torch.bool))).in_both_spellings()
    whole = Model(
        lambda m, x, y: m.net(x, y, tgt_mask=m.causal, tgt_is_causal=True),
        net=nn.Transformer(16, 2, 1, 1, 32, batch_first=True),
        causal=nn.Transformer.generate_square_subsequent_mask(LENGTH),
    )
    yield Case("transformer", whole, gaussian(TOKENS, TOKENS))
    layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True, norm_first=True)
    yield Case("frozen-encoder", layer.requires_grad_(False), gaussian(TOKENS))
