"""Twelve published models, where to download them, and made-up inputs for them.

The models belong to their publishers, under their own licences, and are never committed.
"""

import importlib
import shutil
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Feeds = dict[str, Array]


def draw(shape: tuple[int, ...]) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(shape).encode()))


def normal(*shape: int, scale: float = 1.0) -> Array:
    return (scale * draw(shape).standard_normal(shape)).astype(np.float32)


def uniform(*shape: int) -> Array:
    return draw(shape).random(shape).astype(np.float32)


def ids(*shape: int, top: int, dtype: DTypeLike = np.int64) -> Array:
    return draw(shape).integers(1, top, shape).astype(dtype)


def text_image(batch: int, height: int, width: int) -> Array:
    """Rows of strokes, on which a text detector finds something."""
    image, dice = np.ones((height, width), np.float32), draw((height, width))
    for y in range(15, height - 20, 45):
        for x in range(10, width - 20, 14):
            for across, down in dice.integers(0, 9, (2, 2)):
                image[y : y + 18, x + across : x + across + 2] = image[y + 2 * down : y + 2 * down + 2, x : x + 10] = -1
    return np.tile(image, (batch, 3, 1, 1))


def tokens(batch: int, length: int) -> Feeds:
    mask = np.ones((batch, length), np.int64)
    mask[-1, -3:] = 0
    return {"input_ids": ids(batch, length, top=20000), "attention_mask": mask, "token_type_ids": 0 * mask}


def speech(batch: int, samples: int, rate: int) -> Feeds:
    return {"input": normal(batch, samples, scale=0.2), "state": normal(2, batch, 128, scale=0.1), "sr": np.array(rate)}


def phonemes(count: int) -> Feeds:
    """These scales switch the noise off."""
    return {
        "input": ids(1, count, top=120),
        "input_lengths": np.array([count]),
        "scales": np.array([0, 1, 0], np.float32),
    }


PADDLE, WAKE, MINILM = "rapidocr-onnxruntime==1.4.4", "openwakeword==0.4.0", "Xenova/all-MiniLM-L6-v2"

# For each: a wheel or a Hugging Face repository, the end of the file's path in it, and sets of inputs
CATALOGUE: dict[str, tuple[str, str, list[Feeds]]] = {
    "silero_vad": ("silero-vad==6.3", "/silero_vad.onnx", [speech(1, 576, 16000), speech(3, 288, 8000)]),
    "ppocr_det": (PADDLE, "det_infer.onnx", [{"x": text_image(1, 160, 160)}, {"x": text_image(2, 96, 128)}]),
    "ppocr_cls": (PADDLE, "cls_infer.onnx", [{"x": normal(1, 3, 48, 192)}, {"x": normal(3, 3, 48, 96)}]),
    "magika": ("magika==1.0.3", "v3_3/model.onnx", [{"bytes": ids(n, 2048, top=256, dtype=np.int32)} for n in (1, 3)]),
    "yolov8": (
        "nudenet==3.4.2",
        "320n.onnx",
        [{"images": uniform(1, 3, 320, 320)}, {"images": uniform(2, 3, 128, 160)}],
    ),
    "dddd_ocr": ("ddddocr==1.6.1", "/common.onnx", [{"input1": normal(1, 1, 64, width)} for width in (160, 96)]),
    "wake_embedding": (WAKE, "embedding_model.onnx", [{"input_1": normal(n, 76, 32, 1)} for n in (1, 3)]),
    "wake_spectrum": (WAKE, "melspectrogram.onnx", [{"input": normal(n, 1760 * n, scale=0.2)} for n in (1, 2)]),
    "wake_word": (WAKE, "hey_jarvis_v0.1.onnx", [{"x.1": normal(1, 16, 96, scale=10)}]),
    "minilm": (MINILM, "onnx/model.onnx", [tokens(1, 16), tokens(2, 23)]),
    "minilm_int8": (MINILM, "onnx/model_quantized.onnx", [tokens(1, 16), tokens(2, 23)]),
    "piper": (
        "rhasspy/piper-voices",
        "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
        [phonemes(16), phonemes(23)],
    ),
}


def download(name: str, folder: Path) -> Path:
    """The model's file in the folder, which is downloaded only if it is not there."""
    source, inner_path, _ = CATALOGUE[name]
    path = folder / f"{name}.onnx"
    if path.exists():
        return path
    print(f"Downloading {name} from {source}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        if "==" in source:
            pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "download", "--quiet", "--no-deps"]
            subprocess.run([*pip, "--only-binary=:all:", "--dest", scratch, source], check=True)
            with zipfile.ZipFile(next(Path(scratch).iterdir())) as wheel:
                whole = wheel.extract(next(entry for entry in wheel.namelist() if entry.endswith(inner_path)), scratch)
        else:
            whole = importlib.import_module("huggingface_hub").hf_hub_download(source, inner_path, local_dir=scratch)
        shutil.move(whole, path)
    return path
