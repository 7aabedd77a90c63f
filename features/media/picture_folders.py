"""A folder of pictures as a video."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ...base.arrays import Array
from .containers import LONGEST_RECORDING, MediaFault
from .pictures import LONGEST_SIDE
from .suffixes import PICTURE_SUFFIXES

_NUMBER = re.compile(r"(\d+)")


def read_picture_folder(folder: Path, rate: float | None) -> Iterator[tuple[float, Array]]:
    """Give a folder's pictures in natural order, as (seconds, (height, width) uint8). rate: in a second.

    Pictures of different sizes, as a face detector cuts them, are all scaled to the middle one in area.
    """
    if rate is None:
        raise MediaFault(
            "a folder of pictures has no frame rate.\n"
            "Give it as corpus.picture_rate in a recipe, or as --picture-rate with a model."
        )
    files = _in_natural_order(folder)
    if len(files) / rate > LONGEST_RECORDING:
        raise MediaFault(f"its pictures last over {LONGEST_RECORDING / 3600:g} hours.\nCheck their rate.")
    sizes = []
    for file in files:
        with _opened(file) as image:
            sizes.append((image.width * image.height, file))
    size = _grey(sorted(sizes)[len(sizes) // 2][1]).size
    for index, file in enumerate(files):
        yield index / rate, np.array(_grey(file).resize(size, Image.Resampling.BILINEAR))


def _in_natural_order(folder: Path) -> list[Path]:
    """Sort so that 9.png comes before 10.png. Two series that share their numbers would be read as one."""
    files = sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() in PICTURE_SUFFIXES)
    if len(files) < 2:
        raise MediaFault(
            f"the folder holds {len(files) or 'no'} picture of {', '.join(PICTURE_SUFFIXES)}.\n"
            "Name a folder with one picture for each frame."
        )
    by_numbers: dict[object, Path] = {}
    for file in files:
        numbers = tuple(map(int, _NUMBER.findall(file.stem))) or file.stem
        if (first := by_numbers.setdefault(numbers, file)) != file:
            raise MediaFault(
                f"{first.name} and {file.name} have the same number.\nKeep one series of pictures in it."
            )

    def key(file: Path) -> list[int | str]:
        return [int(part) if at % 2 else part for at, part in enumerate(_NUMBER.split(file.stem.casefold()))]

    return sorted(files, key=key)


def _grey(file: Path) -> Image.Image:
    with _opened(file) as image:
        upright = ImageOps.exif_transpose(image) or image
        # Pillow would clip sixteen bits to white.
        is_deep = upright.mode.startswith("I")
        return Image.fromarray((np.array(upright) >> 8).astype(np.uint8)) if is_deep else upright.convert("L")


@contextmanager
def _opened(file: Path) -> Iterator[Image.Image]:
    too_large = MediaFault(f"{file.name} has over {LONGEST_SIDE} pixels a side.\nScale the pictures down.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(file, formats=("PNG", "JPEG", "BMP", "PPM", "TIFF", "WEBP")) as image:
                if max(image.size) > LONGEST_SIDE:
                    raise too_large
                yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise MediaFault(f"{file.name} is damaged, or is no picture.\nCopy it again.") from None
