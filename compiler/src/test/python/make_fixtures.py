"""Saves the same four samples in each way that people do. It needs torch and torchvision."""

import shutil
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageCms
from torchvision import transforms

ROOT = Path(__file__).resolve().parents[1] / "resources" / "samples"
NORMALIZE = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


def place(name):
    path = ROOT / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def one_input(x):
    """x has the shape [4, 1, 3, 2, 5], and counts up from 0."""
    t, labels = torch.from_numpy(x), np.arange(4)
    np.savez_compressed(place("one/compressed.npz"), labels=labels, x=x)
    np.savez(place("one/other-name.npz"), images=x[:, 0])
    np.savez(place("one/with-labels.npz"), x, labels)
    np.savez(place("one/an-array-each.npz"), *x)
    np.save(place("one/big-endian-float64.npy"), x.astype(">f8"))
    np.save(place("one/fortran.npy"), np.asfortranarray(x[:, 0]))
    torch.save(t[:, 0].to(memory_format=torch.channels_last), place("one/tensor.pt"))
    torch.save([(image, torch.tensor(0)) for image in t[:, 0]], place("one/pairs.pt"))
    np.savez(place("one/images-and-labels.npz"), labels=labels, images=x, names=list("abcd"))
    np.savez(place("one/capitals.npz"), Y=-x, X=x)
    torch.save([(image, -image) for image in t], place("one/inputs-and-targets.pt"))
    torch.save({"train": [[t[:2], -t[:2]], [t[2:], -t[2:]]]}, place("one/pairs-under-a-key.pt"))
    torch.save(list(t[:, 0].split(3)), place("one/batches.pt"))
    for name, part in {"2": x[0], "9": x[1:3, 0], "10": x[3, 0]}.items():
        np.save(place(f"one/npy/{name}.npy"), part)
    for name, part in {"a": t[:3, 0], "b": t[3:, 0]}.items():
        torch.save({"x": part.half()}, place(f"one/pt/{name}.pt"))


def refused(x):
    t = torch.from_numpy(x)
    torch.save((t, -t), place("../refused/tuple.pt"))
    torch.save([t, -t], place("../refused/list.pt"))
    torch.save((list(t), list(-t)), place("../refused/two-lists.pt"))
    torch.save({"train": (t, -t)}, place("../refused/under-a-key.pt"))
    torch.save(t, place("../refused/legacy.pt"), _use_new_zipfile_serialization=False)


def two_inputs(a, b):
    """Each has the shape [2, 1, 2]."""
    np.savez(place("two/unnamed.npz"), a, b)
    calls = [{"b": torch.tensor(y), "a": torch.tensor(x)} for x, y in zip(a, b, strict=True)]
    torch.save(calls, place("two/dictionaries.pt"))
    np.save(place("two/npy/a.npy"), a)
    np.save(place("two/npy/b_0.npy"), b[0])
    np.save(place("two/npy/b_1.npy"), b[1])


def photos(random):
    """Beside each folder lies what torchvision makes of it."""
    steps = transforms.Compose(
        [transforms.Resize(8), transforms.CenterCrop(8), transforms.ToTensor()]
    )
    sizes = {"exact/0.png": (8, 8, 3), "exact/1.png": (8, 8), "scaled/cats/0.jpg": (30, 21, 3)}
    sizes |= {"scaled/dogs/0.png": (5, 7, 4)}
    for name, size in sizes.items():
        Image.fromarray(random.integers(0, 256, size, dtype=np.uint8)).save(place(f"photos/{name}"))
    for folder in ("exact", "scaled"):
        images = [Image.open(ROOT / "photos" / name) for name in sizes if name.startswith(folder)]
        expected = [NORMALIZE(steps(image.convert("RGB"))) for image in images]
        np.save(place(f"photos/{folder}.npy"), torch.stack(expected).numpy())


def formats(random):
    """Beside each photo lies what Pillow decodes it to."""
    rgb = Image.fromarray(random.integers(0, 256, (16, 16, 3), dtype=np.uint8))
    cmyk = Image.frombytes("CMYK", rgb.size, random.bytes(16 * 16 * 4))
    ramp = Image.linear_gradient("L").resize(rgb.size).convert("RGB")
    # Any use of this profile would swap red and green.
    plain = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = plain.replace(b"rXYZ", b"_XYZ").replace(b"gXYZ", b"rXYZ").replace(b"_XYZ", b"gXYZ")
    saved = {
        "cmyk.jpg": (cmyk, {}),
        "profile.jpg": (rgb, {"icc_profile": swapped}),
        "progressive.jpg": (rgb, {"progressive": True}),
        "cmyk.tif": (cmyk, {}),
        "packed.TIFF": (rgb, {"compression": "tiff_lzw"}),
        "lossless.webp": (rgb, {"lossless": True}),
        "lossy.webp": (ramp, {}),
        "two-levels.png": (rgb.convert("1"), {}),
        "palette.gif": (rgb, {}),
    }
    for name, (image, options) in saved.items():
        image.save(place(f"../formats/{name}"), **options)
        decoded = Image.open(place(f"../formats/{name}")).convert("RGB")
        np.save(place(f"../formats/{name}.npy"), np.asarray(decoded))


if __name__ == "__main__":
    shutil.rmtree(ROOT, ignore_errors=True)
    one_input(np.arange(120, dtype=np.float32).reshape(4, 1, 3, 2, 5))
    refused(np.arange(120, dtype=np.float32).reshape(4, 1, 3, 2, 5))
    formats(np.random.default_rng(1))
    two_inputs(*np.arange(8).reshape(2, 2, 1, 2))
    photos(np.random.default_rng(0))
