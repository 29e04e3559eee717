"""Sample entries from the network, in a batch and with a key-value cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from storylab.errors import InputError, check_whole
from storylab.generation.interface import SENTENCES, first_sentences
from storylab.generation.network import Encoded, Network, torch

_FIRST_CANDIDATES = 256


@dataclass(frozen=True)
class Sampling:
    """By default the paper's nucleus. ``top_k=0``, ``top_p=1`` and ``sentences=0`` mean off."""

    top_p: float = 0.9
    top_k: int = 0
    temperature: float = 0.7  # 0 takes the likeliest token
    repetition_penalty: float = 1.0
    max_tokens: int = 256
    min_tokens: int = 1
    sentences: int = SENTENCES

    def __post_init__(self) -> None:
        for name, least in (("top_k", 0), ("max_tokens", 1), ("min_tokens", 0), ("sentences", 0)):
            check_whole(name, getattr(self, name), least, 2**63)
        if not (0 < self.top_p <= 1 and self.temperature >= 0 and self.repetition_penalty > 0):
            raise InputError(
                "top_p must be above 0 and at most 1, temperature 0 or more, and "
                "repetition_penalty above 0."
            )


@torch.inference_mode()
def sample(
    network: Network, prompts: Sequence[Encoded], seeds: Sequence[int], settings: Sampling
) -> list[str]:
    """Each prompt has its own stream of random numbers, whatever it is batched with."""
    _, inputs = network.batch(prompts)
    label, head = network.summed([("move",)]), network.model.get_output_embeddings()
    randoms = [Random(seed) for seed in seeds]
    written: list[list[int]] = [[] for _ in prompts]
    rows, cache = list(range(len(prompts))), None

    def text(row: int) -> str:
        return network.tokenizer.decode(written[row], skip_special_tokens=True).strip()

    def goes_on(row: int) -> bool:
        if written[row][-1] == network.end:
            return False
        return (
            not settings.sentences
            or first_sentences(so_far := text(row), settings.sentences) == so_far
        )

    for step in range(settings.max_tokens):
        output = network.model.base_model(**inputs, cache=cache, use_cache=True)
        logits, cache = head(output.last_hidden_state[:, -1]).float().cpu(), output.cache
        if step < settings.min_tokens:
            logits[:, network.end] = -torch.inf
        for row, own in zip(rows, logits, strict=True):
            if settings.repetition_penalty != 1:
                _penalise(own, prompts[row].ids + written[row], settings.repetition_penalty)
            written[row].append(draw(own, settings, randoms[row].random()))
        live = [place for place, row in enumerate(rows) if goes_on(row)]
        if not live:
            break
        if len(live) < len(rows):
            # A finished row costs nothing more.
            cache.batch_select_indices(torch.tensor(live, device=network.device))
            rows = [rows[place] for place in live]
        last = torch.tensor([written[row][-1:] for row in rows], device=network.device)
        inputs = {
            "inputs_embeds": network.embed(last) + label,
            "attention_mask": torch.nn.functional.pad(
                inputs["attention_mask"][live], (0, 1), value=1
            ),
            "position_ids": inputs["position_ids"][live, -1:] + 1,
        }
    texts = map(text, range(len(prompts)))
    return [
        first_sentences(each, settings.sentences) if settings.sentences else each for each in texts
    ]


def draw(logits: torch.Tensor, settings: Sampling, uniform: float) -> int:
    """Temperature, then top-k, then the fewest tokens that hold ``top_p`` of what is left."""
    if settings.temperature == 0:
        return int(logits.argmax())
    tokens = torch.arange(len(logits))
    if settings.top_k:
        logits, tokens = logits.topk(min(settings.top_k, len(logits)))
    chances = torch.softmax(logits / settings.temperature, 0)
    if settings.top_p < 1:
        # The nucleus is usually a few hundred tokens, so the whole vocabulary is rarely sorted.
        n = _FIRST_CANDIDATES
        while (
            best := chances.topk(min(n, len(chances)))
        ).values.sum() < settings.top_p and n < len(chances):
            n *= 8
        size = int((best.values.cumsum(0) < settings.top_p).sum()) + 1
        chances, tokens = best.values[:size], tokens[best.indices[:size]]
    totals = chances.double().cumsum(0)
    return int(tokens[torch.searchsorted(totals, uniform * totals[-1], right=True)])


def _penalise(logits: torch.Tensor, seen: list[int], penalty: float) -> None:
    """Dividing a negative logit would make its token likelier, so that one is multiplied."""
    scores = logits[seen]
    logits[seen] = torch.where(scores > 0, scores / penalty, scores * penalty)
