"""Fourier transforms, and what models do with complex numbers between them."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, fft, nn
from torch.utils._pytree import tree_map

from case import Case, Model, gaussian, sweep


def as_reals(results: dict[str, Any]) -> Any:
    """A program returns no complex tensor."""
    return tree_map(
        lambda z: torch.view_as_real(z.resolve_conj()) if z.is_complex() else z, results
    )


def transforms(x: Tensor) -> Any:
    z = torch.complex(x, x.flip(-1) / 2)
    return as_reals(
        {
            "rfft": (fft.rfft(x), fft.rfft(x, dim=1, norm="ortho"), fft.rfft(x[0, 0], 9)),
            "rfft cut": fft.rfft(x, 3, norm="forward"),
            "irfft": (fft.irfft(z), fft.irfft(z, 7, norm="ortho"), fft.irfft(z, 9, 1, "forward")),
            "irfft of reals": fft.irfft(x, 4),
            "fft": (fft.fft(x), fft.fft(z, 5, 0), fft.ifft(z), fft.ifft(x, 4, norm="forward")),
            "hermitian": (fft.hfft(z, 5), fft.ihfft(x), fft.hfft2(z, norm="ortho"), fft.ihfftn(x)),
            "planes": (fft.fft2(x), fft.ifft2(z, (2, 7)), fft.rfft2(x, dim=(2, 0), norm="ortho")),
            "volumes": (fft.rfftn(x, (-1, 5)), fft.irfftn(z), fft.irfft2(z, (4, 5)), fft.ifftn(z)),
            "shifts": (fft.fftshift(x), fft.ifftshift(z, 1), fft.fftshift(z, (1, 2))),
            "frequencies": (x * fft.fftfreq(6, 0.5), x[0, 0, :3] * fft.rfftfreq(5)),
        }
    )


def frames(x: Tensor) -> Any:
    def stft(signal: Tensor, size: int, **options: Any) -> Tensor:
        return torch.stft(signal, size, **{"return_complex": True, **options})

    hann, hamming = torch.hann_window(8), torch.hamming_window(5)
    z = torch.complex(x[0], x[1])
    return as_reals(
        {
            "plain": stft(x, 8),
            "hann": stft(x, 8, hop_length=3, window=hann, normalized=True),
            "short window": stft(x, 8, hop_length=5, win_length=5, window=hamming, center=False),
            "short box": stft(x[0], 7, hop_length=9, win_length=4, pad_mode="constant"),
            "both sides": stft(x[0], 5, hop_length=4, onesided=False, pad_mode="replicate"),
            "as reals": stft(x, 6, hop_length=6, return_complex=False, pad_mode="circular"),
            "of complex": stft(z, 5, hop_length=4, window=hamming),
            "computed window": stft(x[0], 4, hop_length=7, window=x[1, :4]),
            "windows": [
                x[0, :6] * window(6, periodic=periodic)
                for window in (torch.blackman_window, torch.bartlett_window, torch.kaiser_window)
                for periodic in (True, False)
            ],
        }
    )


def overlaps(x: Tensor, y: Tensor) -> Any:
    z, hann, hamming = torch.complex(x, y), torch.hann_window(8), torch.hamming_window(5)
    return as_reals(
        {
            "plain": torch.istft(z, 8),
            "hann": torch.istft(z, 8, 3, window=hann, normalized=True),
            "cut": torch.istft(z[0], 8, 4, window=hann, length=9),
            "grown": torch.istft(z, 8, 2, length=15),
            "short window": torch.istft(z, 8, 2, 5, hamming),
            "both sides": torch.istft(z[:, :4], 4, 4, center=False),
            "complex": torch.istft(z, 5, 2, window=hamming, onesided=False, return_complex=True),
        }
    )


def arithmetic(m: Any, x: Tensor, y: Tensor) -> Any:
    z, w = torch.complex(x, y), torch.polar(y.abs() + 1, x)
    return as_reals(
        {
            "parts": (
                z.real,
                z.imag,
                z.abs(),
                z.abs() ** 2,
                z.abs().square(),
                z.angle(),
                x.angle(),
            ),
            "conjugates": (z.conj().imag, z.conj().real, z.conj_physical()),
            "sums": (z + w, z - x, 1 - z, z + 2j, torch.add(x, z, alpha=2), -z, z.mean(0)),
            "products": (z * w, x * z, z * 3, x * (1 + 2j), z * w.conj(), z * m.gain, z * m.turns),
            "quotients": (z / w, z / 2, x / w, z / (x.abs() + 1), w.reciprocal(), w.sgn()),
            "functions": (torch.exp(1j * x), w.exp(), w.log(), z**2, w**0.3, w.sqrt()),
            "matrices": (z @ w.mH, z.T @ w, torch.einsum("ab,b->a", z, m.gain)),
            "casts": (x.to(torch.complex64), z.to(torch.complex128).imag.float()),
        }
    )


def moves(x: Tensor) -> Any:
    z = torch.view_as_complex(x)
    low = torch.zeros_like(z)
    low[:, :2] = z[:, 1:3]
    low[0] *= z[1]
    low[1, 1:] = 2
    low.imag[2] += 1
    return as_reals(
        {
            "views": (z.t(), z.reshape(2, 6), z[1:, None, ::2], z.chunk(2, 1), z[0].expand(2, 4)),
            "joins": (torch.cat([z, x[..., 0]]), torch.stack([z, low], -1), z.flip(0), z.roll(1)),
            "pads": (F.pad(z, (1, 2)), F.pad(z, (0, 1), value=3.0)),
            "picks": (z[[2, 0]], torch.where(x[..., 0] > 0, z, 1), z.sum(1, keepdim=True)),
            "written": low,
        }
    )


def denoise(m: Any, x: Tensor) -> dict[str, Tensor]:
    z = torch.stft(x, 64, 16, window=m.window, return_complex=True)
    return {"signal": torch.istft(z * m.mask(z.abs()).sigmoid(), 64, 16, window=m.window)}


def mix_modes(m: Any, x: Tensor) -> dict[str, Tensor]:
    """A layer of a Fourier neural operator."""
    z = fft.rfft(x)
    mixed = torch.zeros_like(z)
    mixed[..., :6] = torch.einsum("bix,iox->box", z[..., :6], m.weight)
    return {"signal": fft.irfft(mixed, x.shape[-1])}


def cases() -> Iterator[Case]:
    yield from sweep("transforms", gaussian((2, 3, 6)), transforms)
    yield from sweep("frames", gaussian((2, 19)), frames)
    yield from sweep("overlaps", gaussian((2, 5, 4), (2, 5, 4)), overlaps)
    yield from sweep("moves", gaussian((3, 4, 2)), moves)
    weights = torch.randn(4, 3, dtype=torch.complex64)
    model = Model(arithmetic, gain=nn.Parameter(weights[:, 0].clone()), turns=weights.T[1:])
    yield from Case("arithmetic", model, gaussian((2, 4), (2, 4))).in_both_spellings()
    model = Model(denoise, window=torch.hann_window(64), mask=nn.Conv1d(33, 33, 1))
    yield from Case("denoiser", model, gaussian((1, 160))).in_both_spellings()
    model = Model(mix_modes, weight=nn.Parameter(torch.randn(3, 3, 6, dtype=torch.complex64)))
    yield Case("modes", model, gaussian((1, 3, 32)))
