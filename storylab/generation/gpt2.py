"""The GPT-2 generator behind the model interface."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from storylab.generation.checkpoints import load_generator
from storylab.generation.interface import Request, known_properties
from storylab.generation.packing import Packing
from storylab.generation.sampling import Sampling, sample
from storylab.generation.story import Story

_PACKING, _SAMPLING = ([field.name for field in fields(kind)] for kind in (Packing, Sampling))


class Gpt2:
    """Properties: ``model`` (a folder from ``fine_tune``, or a hub name), and any setting of
    ``Packing`` and ``Sampling``."""

    def startup(self, properties: Mapping[str, Any]) -> None:
        known_properties(properties, "model", *_PACKING, *_SAMPLING)
        self.network, packing = load_generator(properties.get("model", "openai-community/gpt2"))
        self.packing = replace(packing, **{k: v for k, v in properties.items() if k in _PACKING})
        self.network.check_fits(self.packing)
        # Setting top_k alone asks for top-k sampling, not for a nucleus within it.
        defaults: dict[str, Any] = {
            "max_tokens": self.packing.entry_target - 1,
            "top_p": 1 if properties.get("top_k") else 0.9,
        }
        self.sampling = Sampling(
            **defaults | {k: v for k, v in properties.items() if k in _SAMPLING}
        )

    def shutdown(self) -> None:
        del self.network

    def preprocess(self, story: Story, data: Any = None) -> None:
        """Nothing to keep: the tokenizer has its own cache."""

    def generate(self, requests: Sequence[Request]) -> list[str]:
        network, room = self.network, self.sampling.max_tokens + 1
        prompts = [
            network.opened(
                self.packing.prompt(story, len(story.entries), entry, network.tokenize, room)
            )
            for story, entry, _, _ in requests
        ]
        return sample(network, prompts, [request.seed for request in requests], self.sampling)
