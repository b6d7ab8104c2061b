"""Optional: on distilgpt2, the tokens that `transformers` keeps, and one text everywhere.

pip install . pytest torch transformers && pytest tests/real_code/test_language_model.py
"""

import numpy as np
import pytest
import tamis
import torch
import transformers

NAME = "distilbert/distilgpt2"
PROMPT = (
    "The harbour was quiet when the first boats came back. Nobody on the quay had expected them "
    "before noon, and the man who kept the lighthouse said that he had never seen the water so "
    "still at that time of the year."
)
DEVICES = ["host", "cpu", "opencl", "vulkan"]


@pytest.fixture(scope="module")
def model():
    return transformers.AutoModelForCausalLM.from_pretrained(NAME).eval().requires_grad_(False)


@pytest.fixture(scope="module")
def prompt():
    return transformers.AutoTokenizer.from_pretrained(NAME)(PROMPT, return_tensors="pt").input_ids


def kept_by_warpers(logits, temperature, k, top_p, min_p, slack):
    scores = transformers.TemperatureLogitsWarper(temperature)(None, logits.double())
    scores = transformers.TopKLogitsWarper(k or logits.shape[1])(None, scores)
    if top_p < 1:
        scores = transformers.TopPLogitsWarper(top_p + slack)(None, scores)
    return transformers.MinPLogitsWarper(min_p * (1 - slack))(None, scores).isfinite().numpy()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "rules",
    [(1.0, None, 0.9, 0), (0.7, 50, 0.95, 0), (1.5, None, 1, 0.05), (1.2, 2000, 0.8, 0.001)],
    ids=str,
)
def test_the_kept_set_is_that_of_the_warpers(model, prompt, device, rules):
    logits = model(prompt).logits[0]
    keywords = dict(zip(["temperature", "k", "top_p", "min_p"], rules, strict=True))
    counts = tamis.sample(logits, seed=0, device=device, **keywords).count
    surely, exactly, perhaps = (
        kept_by_warpers(logits, *rules, slack) for slack in (-2e-5, 0, 2e-5)
    )
    assert (surely.sum(1) <= counts).all()
    assert (counts <= perhaps.sum(1)).all()
    # Logits near -100 tie now and then, and the warpers then choose as they like.
    ordered, is_clear = np.sort(logits.numpy())[:, ::-1], (surely == perhaps).all(1)
    assert is_clear.mean() > 0.2
    for row in np.flatnonzero(is_clear):
        np.testing.assert_array_equal(
            np.sort(logits[row][exactly[row]].numpy())[::-1], ordered[row, : counts[row]]
        )


def test_a_generation_is_the_same_on_every_device(model, prompt):
    texts, generators = (
        {device: [] for device in DEVICES},
        {device: np.random.default_rng(7) for device in DEVICES},
    )
    step = model(prompt)
    for _ in range(100):
        for device, text in texts.items():
            text.append(
                int(
                    tamis.sample(
                        step.logits[0, -1], generators[device], top_p=0.9, device=device
                    ).indices
                )
            )
        step = model(torch.tensor([texts["host"][-1:]]), past_key_values=step.past_key_values)
    assert len(set(texts["host"])) > 30
    assert all(text == texts["host"] for text in texts.values())
