"""The kinds of line in a random model. A recipe may guess: what PyTorch rejects is drawn again."""

import math
from collections.abc import Callable

from random_models.draft import Draft, Shape

Recipe = Callable[[Draft], str]
WEIGHTS: dict[Recipe, float] = {}
ANY = "float int bool"
IMAGES = (3, 4, 5)


def weight(share: float) -> Callable[[Recipe], Recipe]:
    def register(recipe: Recipe) -> Recipe:
        WEIGHTS[recipe] = share
        return recipe

    return register


def _divisor(d: Draft, size: int) -> int:
    return d.one(*(n for n in range(1, size + 1) if size % n == 0))


def _resized(shape: Shape, axis: int, size: int) -> Shape:
    sizes = list(shape)
    sizes[axis] = size
    return tuple(sizes)


def _slices(d: Draft, shape: Shape) -> str:
    def one(size: int) -> str:
        start = d.between(0, size - 1)
        stop, step = d.between(start + 1, size + 1), d.one(2, 2, 3)
        parts = (f"{start}:{stop}", f"{start - size}:", f":{stop}", f"{start % 2}::{step}")
        return d.one(*parts, str(d.one(start, -1))) if d.maybe(0.4) else ":"

    return ", ".join(map(one, shape))


# Layers


@weight(26)
def convolution(d: Draft) -> str:
    x = d.read(IMAGES)
    n, channels = x.rank - 2, x.shape[1]
    groups = d.one(1, 1, channels, _divisor(d, channels))
    results = groups * (d.size() if groups == 1 else d.one(1, 1, 2, 3))
    kernel = d.several(n, 1, 1, 2, 3, 3, 3, 4, 5, 7)
    layer = d.member(
        f"nn.Conv{n}d({channels}, {results}, {kernel}, stride={d.several(n, 1, 1, 1, 2, 2, 3, 4)}, "
        f"padding={d.one(d.several(n, 0, 1, 2, 3), tuple(k // 2 for k in kernel), 0, 'same')!r}, "
        f"dilation={d.several(n, 1, 1, 1, 1, 2, 3)}, groups={groups}, bias={d.maybe(0.7)}, "
        f"padding_mode={d.one(*['zeros'] * 12, 'reflect', 'replicate', 'circular')!r})"
    )
    if d.maybe(0.3):
        return f"{d.member(f'nn.BatchNorm{n}d({results})')}({layer}({x})).relu()"
    return f"{layer}({x})"


@weight(6)
def transposed_convolution(d: Draft) -> str:
    x = d.read(IMAGES)
    n, channels = x.rank - 2, x.shape[1]
    groups, stride = d.one(1, 1, _divisor(d, channels)), d.several(n, 1, 2, 2, 3)
    layer = d.member(
        f"nn.ConvTranspose{n}d({channels}, {groups * d.one(1, 2, 3, 4)}, "
        f"{d.several(n, 1, 2, 3, 4, 5)}, stride={stride}, padding={d.several(n, 0, 0, 1, 2)}, "
        f"output_padding={tuple(d.between(0, s - 1) for s in stride)}, groups={groups}, "
        f"bias={d.maybe(0.7)}, dilation={d.several(n, 1, 1, 1, 2)})"
    )
    return f"{layer}({x})"


@weight(6)
def linear(d: Draft) -> str:
    x = d.read()
    return f"{d.member(f'nn.Linear({x.shape[-1]}, {d.size()}, bias={d.maybe(0.7)})')}({x})"


@weight(10)
def pool(d: Draft) -> str:
    x = d.read(IMAGES)
    n = d.one(x.rank - 2, x.rank - 2, min(x.rank - 1, 3))
    kernel = d.several(n, 1, 2, 2, 3, 3, 4, 5, 9)
    window = (
        f"{x}, {kernel}, {d.one(kernel, d.several(n, 1, 2, 2, 3, 4))}, "
        f"{tuple(d.between(0, k // 2) for k in kernel)}, ceil_mode={d.maybe(0.3)}"
    )
    return d.one(
        f"F.max_pool{n}d({window}, dilation={d.several(n, 1, 1, 1, 2)})",
        f"F.avg_pool{n}d({window}, count_include_pad={d.maybe()})",
        f"F.adaptive_{d.one('avg', 'avg', 'max')}_pool{n}d({x}, {d.several(n, 1, 1, 2, 3, 5)})",
    )


@weight(6)
def norm(d: Draft) -> str:
    x = d.read(range(2, 6))
    n, channels, last = max(x.rank - 2, 1), x.shape[1], x.shape[-d.one(1, 1, 2) :]
    layer = d.one(
        f"nn.BatchNorm{n}d({channels}, affine={d.maybe(0.8)})",
        f"nn.InstanceNorm{n}d({channels}, affine={d.maybe()})",
        f"nn.GroupNorm({_divisor(d, channels)}, {channels})",
        f"nn.LayerNorm({last}, elementwise_affine={d.maybe(0.8)})",
        f"nn.RMSNorm({last}, eps=1e-5)",
    )
    return f"{d.member(layer)}({x})" if d.maybe(0.9) else f"F.normalize({x}, dim={d.axis(x)})"


@weight(3)
def attention(d: Draft) -> str:
    q = d.read((3, 4))
    *batch, rows, width = q.shape
    keys = d.one(rows, d.size())
    k = d.operand((*batch, keys, width))
    if q.rank == 3 and d.maybe():
        heads = _divisor(d, width)
        layer = d.member(f"nn.MultiheadAttention({width}, {heads}, batch_first=True)")
        return f"{layer}({q}, {k}, {k}, need_weights={d.maybe()})[0]"
    v = d.one(k, k, f"{k}.tanh()") if d.maybe() else d.operand((*batch, keys, d.size()))
    causal = f"torch.ones({rows}, {keys}, dtype=torch.bool).tril()"
    if d.maybe():
        mask = d.one("", ", is_causal=True", f", {causal}")
        return f"F.scaled_dot_product_attention({q}, {k}, {v}{mask})"
    mask = d.one("", f".masked_fill(~{causal}, {d.one('-torch.inf', '-1e9')})")
    return f"({q} @ {k}.transpose(-1, -2) / {width} ** 0.5){mask}.softmax(-1) @ {v}"


@weight(1)
def sequence_layer(d: Draft) -> str:
    x = d.read((3,))
    width = x.shape[-1]
    if d.maybe(0.3):
        heads, first = _divisor(d, width), d.maybe()
        layer = f"nn.TransformerEncoderLayer({width}, {heads}, {d.size()}, norm_first={first})"
        return f"{d.member(layer)}({x})"
    layer = (
        f"nn.{d.one('LSTM', 'GRU', 'RNN')}({width}, {d.size()}, batch_first=True, "
        f"bidirectional={d.maybe(0.3)})"
    )
    return f"{d.member(layer)}({x}[:, :3])[0]"


@weight(5)
def resize(d: Draft) -> str:
    x = d.read(IMAGES)
    n = x.rank - 2
    smooth = ("linear", d.one("bilinear", "bilinear", "bicubic"), "trilinear")[n - 1]
    mode = d.one("nearest", "nearest", "nearest-exact", "area", smooth, smooth, smooth)
    size = d.one(
        f"scale_factor={d.one(2, 2, 2, 3, 4, 0.5, 1.5)}",
        f"size={tuple(d.size() for _ in range(n))}",
    )
    corners = f", align_corners={d.maybe()}" if mode == smooth else ""
    return f"F.interpolate({x}, {size}, mode={mode!r}{corners})"


# Arithmetic


@weight(9)
def activation(d: Draft) -> str:
    x = d.read(range(6))
    if x.rank > 1 and d.maybe(0.08):
        return f"{d.member(f'nn.PReLU({d.one(1, x.shape[1])})')}({x})"
    plain = "relu relu relu relu6 gelu silu sigmoid tanh hardswish hardsigmoid hardtanh elu selu"
    return d.one(
        *(f"F.{name}({x})" for name in f"{plain} mish softplus softsign logsigmoid glu".split()),
        f"F.leaky_relu({x}, {d.one(0.01, 0.2)})",
        f"F.gelu({x}, approximate='tanh')",
        f"F.dropout({x}, training=False)",
        f"{x}.clamp({d.one('min', 'max')}={d.number()})",
        f"{x}.clamp({-abs(d.number())}, {abs(d.number())})",
    )


@weight(4)
def function(d: Draft) -> str:
    x = d.read(range(6))
    return d.one(
        *(f"{x}.{name}()" for name in ["abs", "neg", "square", "sin", "cos", "erf", "atan", "exp"]),
        *(
            f"({x}.abs() + 0.5).{name}()"
            for name in ["log", "sqrt", "rsqrt", "reciprocal", "log1p"]
        ),
        f"{x}.{d.one('floor', 'ceil', 'round', 'sign', 'trunc')}()",
        f"{x} ** {d.one(2, 3)}",
    )


@weight(3)
def softmax(d: Draft) -> str:
    x = d.read()
    return f"{x}.{d.one('softmax', 'softmax', 'log_softmax')}({d.axis(x)})"


@weight(3)
def with_number(d: Draft) -> str:
    x, number = d.read(range(6)), d.number()
    return d.one(f"{x} {d.one(*'+-*/')} {number}", f"{number} {d.one(*'+-*')} {x}")


@weight(11)
def binary(d: Draft) -> str:
    x = d.read(range(6))
    a, b = d.chance.sample([x.name, d.partner(x)], 2)
    return d.one(
        *(f"{a} {sign} {b}" for sign in "++++--***"),
        f"{a} / ({b}.abs() + 1)",
        f"{a} * {b}.sigmoid()",
        f"torch.{d.one('maximum', 'minimum')}({a}, {b})",
        f"torch.{d.one('add', 'sub')}({a}, {b}, alpha={d.number()})",
        f"torch.lerp({a}, {b}, 0.3)",
    )


@weight(4)
def product(d: Draft) -> str:
    x = d.read()
    batch = d.one((), x.shape[:-2], tuple(d.one(1, size) for size in x.shape[:-2]))
    if x.rank > 1 and d.maybe(0.3):
        return d.one(f"{x} @ {x}.mT", f"torch.einsum('...ij,...ik->...kj', {x}, {x})")
    if x.rank > 1 and d.maybe(0.3):
        return f"{d.operand((*batch, d.size(), x.shape[-2]))} @ {x}"
    return f"{x} @ {d.operand((*batch, x.shape[-1], d.size()) if d.maybe(0.9) else x.shape[-1:])}"


@weight(6)
def reduction(d: Draft) -> str:
    x, keep = d.read(), f"keepdim={d.maybe()}"
    return d.one(
        *(
            f"{x}.{name}({d.axes(x)}, {keep})"
            for name in ["mean", "mean", "sum", "sum", "amax", "amin"]
        ),
        f"{x}.{d.one('var', 'std', 'logsumexp')}({d.axes(x)}, {keep})",
        f"{x}.norm({d.one(1, 2)}, {d.axis(x)}, {keep})",
        f"{x}.{d.one('max', 'min')}({d.axis(x)}, {keep}).values",
        f"{x}.{d.one('mean', 'sum', 'max')}()",
        f"{x}.cumsum({d.axis(x)})",
        f"{x} - {x}.{d.one('mean', 'amax')}({d.axes(x)}, keepdim=True)",
    )


# Movement


@weight(6)
def view(d: Draft) -> str:
    x = d.read(range(6), ANY)
    if not x.rank:
        return f"{x}.view(1, 1)"
    axis, left, shape = d.axis(x), math.prod(x.shape), []
    for _ in range(d.between(0, 4)):
        shape.append(_divisor(d, left))
        left //= shape[-1]
    return d.one(
        f"{x}.reshape({(*shape, -1)})",
        f"{x}.contiguous().view({(-1, *shape)})",
        f"{x}.flatten({axis}, {d.one(-1, d.axis(x))})",
        f"{x}.unflatten({axis}, ({_divisor(d, x.shape[axis])}, -1))",
        f"{x}.unsqueeze({d.between(0, x.rank)})",
        f"{x}.squeeze({d.one('', str(axis))})",
    )


@weight(7)
def permutation(d: Draft) -> str:
    x = d.read(range(2, 6), ANY)
    return d.one(
        f"{x}.permute({d.chance.sample(range(x.rank), x.rank)})",
        f"{x}.transpose({d.axis(x)}, {d.axis(x)})",
        f"{x}.movedim({d.one('1, -1', '-1, 1')})",
    ) + d.one("", "", ".contiguous()")


@weight(5)
def part(d: Draft) -> str:
    x = d.read(kinds=ANY)
    axis = d.axis(x)
    return d.one(
        *[f"{x}[{_slices(d, x.shape)}]"] * 4,
        f"{x}.chunk({d.one(2, 3)}, {axis})[{d.one(0, -1)}]",
        f"{x}.chunk(2, {axis})[0] {d.one('+', '*')} {x}.chunk(2, {axis})[1]",
        f"torch.cat({x}.split({d.between(1, x.shape[axis])}, {axis})[::-1], {axis})",
    )


@weight(4)
def pad(d: Draft) -> str:
    x = d.read()
    amounts = tuple(d.one(0, 0, 1, 1, 2, 3, -1) for _ in range(2 * d.between(1, min(x.rank, 3))))
    how = d.one("value=0", f"value={d.number()}", f"{d.one('reflect', 'replicate', 'circular')!r}")
    return f"F.pad({x}, {amounts}, {how})"


@weight(5)
def join(d: Draft) -> str:
    x = d.read(kinds=ANY)
    axis, stacked = d.axis(x), d.maybe(0.25)
    parts = [x.name]
    for _ in range(d.one(1, 1, 2, 3)):
        size = x.shape[axis] if stacked or d.maybe(0.6) else d.size()
        parts.insert(d.between(0, len(parts)), d.operand(_resized(x.shape, axis, size), x.kind))
    return f"torch.{'stack' if stacked else 'cat'}([{', '.join(parts)}], {axis})"


@weight(5)
def rearrangement(d: Draft) -> str:
    x = d.read(kinds=ANY)
    return d.one(
        f"{x}.flip({d.axes(x)})",
        f"{x}.roll({d.between(-3, 3)}, {d.axis(x)})",
        f"{x}.repeat({d.several(x.rank, 1, 1, 2, 3)})",
        f"{x}.repeat_interleave({d.one(2, 3)}, {d.axis(x)})",
        f"{x}.expand({tuple(d.one(1, 3, 4) if size == 1 else -1 for size in x.shape)})",
        f"{x}.{d.one('tril', 'triu')}({d.between(-1, 1)})",
        f"{x}.unfold({d.axis(x)}, {d.one(2, 3)}, {d.one(1, 2)})",
        f"F.pixel_{d.one('shuffle', 'unshuffle')}({x}, 2)",
        f"F.channel_shuffle({x}, {d.one(2, 3)})",
    )


@weight(4)
def lookup(d: Draft) -> str:
    x = d.read(kinds=ANY)
    axis = d.between(0, x.rank - 1)
    size, count, before = x.shape[axis], d.between(1, 5), ":, " * axis
    if d.maybe(0.4):
        return f"{x}[{before}{[d.between(-size, size - 1) for _ in range(count)]}]"

    def indices(shape: Shape) -> str:
        return f"{d.operand(shape, 'int')}.long(){d.one(f' % {size}', f'.clamp(0, {size - 1})')}"

    if d.maybe():
        return f"{x}.gather({axis}, {indices(_resized(x.shape, axis, count))})"
    rows = indices((count,))
    return d.one(f"{x}.index_select({axis}, {rows})", f"{x}[{before}{rows}]")


# Writes


@weight(3)
def write_in_place(d: Draft) -> str:
    """Into a computed value, so that its views and its later readers see the change."""
    x = d.read()
    start = f"$ = {x}.clone()" if x.name in d.listing.inputs or d.maybe(0.3) else f"$ = {x}"
    where = _slices(d, x.shape)
    if d.maybe(0.3):
        return f"{start}; $.{d.one('add_', 'mul_', 'sub_', 'copy_')}({d.partner(x)}.clone())"
    return f"{start}; " + d.one(
        f"$.{d.one('relu_', 'sigmoid_', 'tanh_', 'neg_')}()",
        f"$[{where}] {d.one('=', '+=', '*=')} {d.number()}",
        f"$[{where}] {d.one('=', '+=')} {x}[{where}].tanh()",
        f"$[{where}].clamp_(min=0)",
    )


@weight(0.5)
def state(d: Draft) -> str:
    x = d.read()
    buffer = d.member(f"torch.zeros({x.shape})")
    return f"$ = {x} + 0.5 * {buffer}; {buffer}.copy_({d.one('$', x.name)})"


# Booleans and integers


@weight(2)
def comparison(d: Draft) -> str:
    x = d.read(range(6), "float int")
    signs = ("<", ">", "<=", ">=") + (("==", "!=") if x.kind == "int" else ())
    return f"{x} {d.one(*signs)} {d.partner(x) if d.maybe() else d.one(0, d.number())}"


@weight(3)
def choice(d: Draft) -> str:
    x = d.read(kinds="float int")
    mask = d.operand(x.shape[d.one(0, -1) :], "bool") if d.maybe(0.6) else f"({x} > {d.number()})"
    if d.maybe():
        return f"torch.where({mask}, {x}, {d.partner(x)})"
    return d.one(
        f"{x}.masked_fill({mask}, {d.one(0, 1, -2)})",
        f"torch.where({mask}, {d.number()}, {x})",
        f"{x} * {mask}",
    )


@weight(8)
def logic(d: Draft) -> str:
    x = d.read(kinds="bool")
    if d.maybe(0.3):
        return f"{x} {d.one(*'&|^')} {d.partner(x)}"
    if d.maybe(0.3):
        return f"torch.where({x}, {d.operand(x.shape)}, {d.number()})"
    return d.one(f"~{x}", f"{x}.float()", f"{x}.{d.one('any', 'all', 'sum')}({d.axis(x)})")


@weight(1)
def ranking(d: Draft) -> str:
    x = d.read()
    axis = d.axis(x)
    return d.one(
        *(f"{x}.{name}({axis}, keepdim={d.maybe()})" for name in ("argmax", "argmax", "argmin")),
        f"{x}.topk({d.one(1, 2)}, {axis}).values",
        f"{x}.to(torch.int32)",
    )


@weight(12)
def integers(d: Draft) -> str:
    x = d.read(range(6), "int")
    if d.maybe(0.3):
        y = d.partner(x)
        return d.one(*(f"{x} {sign} {y}" for sign in "+-*"), f"{x}.maximum({y})")
    if d.maybe(0.25):
        rows = d.size()
        return f"{d.member(f'nn.Embedding({rows}, {d.size()})')}({x}.long() % {rows})"
    return d.one(
        f"{x} {d.one('+', '-', '*', '//', '%', '&', '>>')} {d.between(1, 7)}",
        f"{x}.{d.one('sum', 'amax', 'cumsum', 'argmax')}({d.one(0, -1)})",
        f"{x}.{d.one('abs()', 'neg()', 'clamp(1, 5)', 'int()', 'long()', 'bool()')}",
        f"F.one_hot({x}.long() % 4, 4)",
        f"{x}.float()",
        f"{x} {d.one('/ 10', '* 0.1')}",
    )
