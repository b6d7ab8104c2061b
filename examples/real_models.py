"""Runs ResNet-18's pooling and top-5, and GPT-2's top-k, through tamis.torch, beside PyTorch.

It downloads both models from Hugging Face, and needs: pip install torch timm transformers

Example: python3 examples/real_models.py --device vulkan photo.jpg
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import tamis
import tamis.torch
import timm
import torch
import transformers
from PIL import Image


def report(what: str, agrees: bool) -> bool:
    print(f"{what}: {'the same' if agrees else 'DIFFERENT'}")
    return agrees


def same_topk(ours: Any, theirs: Any, x: torch.Tensor) -> bool:  # noqa: ANN401
    """PyTorch orders ties as it likes, so the indices are judged by a stable sort."""
    stable = x.sort(descending=True, stable=True).indices[..., : ours.indices.shape[-1]]
    return bool(ours.values.equal(theirs.values) and ours.indices.equal(stable))


def check_resnet(path: Path | None) -> list[bool]:
    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    picture = Image.open(path) if path else Image.effect_mandelbrot((256, 256), (-2, -1, 1, 1), 60)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    x = transform(picture.convert("RGB"))[None]
    wanted = model(x)

    verdicts = []

    def max_pool(layer: torch.nn.MaxPool2d, inputs: list[torch.Tensor], y: torch.Tensor) -> object:
        ours = tamis.torch.max_pool2d(inputs[0], layer.kernel_size, layer.stride, layer.padding)
        verdicts.append(report("ResNet-18's max pooling", ours.equal(y)))
        return ours

    def average(_: object, inputs: list[torch.Tensor], y: torch.Tensor) -> object:
        ours = tamis.torch.avg_pool2d(inputs[0], inputs[0].shape[2:])
        verdicts.append(report("its global average, within 1e-5", ours.allclose(y, 1e-5)))
        return ours

    # A hook's result takes the place of its layer's.
    model.maxpool.register_forward_hook(max_pool)
    model.global_pool.pool.register_forward_hook(average)
    classes = tamis.torch.topk(model(x), 5).indices
    agrees = classes.equal(wanted.topk(5).indices)
    return [*verdicts, report(f"its top-5, classes {classes[0].tolist()}", agrees)]


def check_gpt2(prompt: str) -> list[bool]:
    name = "openai-community/gpt2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name).eval()
    logits = model(**tokenizer(prompt, return_tensors="pt")).logits[0]
    best = tamis.torch.topk(logits, 50)
    words = [tokenizer.decode(token) for token in best.indices[-1, :3]]
    what = f"GPT-2's top-50 at each position, ending with {words}"
    return [report(what, same_topk(best, logits.topk(50), logits))]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("image", nargs="?", type=Path, help="a picture (a fractal)")
    parser.add_argument("--prompt", default="The cook passed the flour through a fine")
    parser.add_argument("--device", default="auto", help="as for the tamis command")
    options = parser.parse_args()
    tamis.set_default_device(options.device)
    print(f"on {tamis.get_device().info.name}")
    with torch.inference_mode():
        verdicts = check_resnet(options.image) + check_gpt2(options.prompt)
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
