"""Any model that Inspect can call, behind the model interface."""

import asyncio
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from storylab.errors import InputError
from storylab.generation.interface import SENTENCES, Request, first_sentences, known_properties
from storylab.generation.segments import build_segments
from storylab.generation.story import Story
from storylab.providers import Message, Reply, ask, connect, wait_for

_INSTRUCTIONS = (
    "You are helping with a collaborative story. Write the character's next entry in up to "
    f"{SENTENCES} sentences, in the story's voice. Address the challenge and use the cards, if "
    "there are any. Reply with the entry alone."
)
_HEADINGS = {
    "name": "Character",
    "biography": "Biography",
    "establishment": "The scene",
    "challenge": "Challenge",
    "cards": "Cards played",
}


class Chat:
    """Properties: ``model`` (Inspect's name), ``base_url``, ``settings``, ``arguments``,
    ``history`` (entries shown, 8) and ``instructions``."""

    def startup(self, properties: Mapping[str, Any]) -> None:
        connection = ("model", "base_url", "settings", "arguments")
        known_properties(properties, *connection, "history", "instructions")
        if "model" not in properties:
            raise InputError("An Inspect model needs the property model, such as openai/gpt-4o.")
        self.model = connect(properties["model"], *map(properties.get, connection[1:]))
        self.history = properties.get("history", 8)
        self.instructions = properties.get("instructions", _INSTRUCTIONS)

    def shutdown(self) -> None:
        del self.model

    def preprocess(self, story: Story, data: Any = None) -> str:
        """A chat model has room for the earlier entries themselves, not only for their cards."""
        told = [entry for entry in story.entries if entry.text.strip()][::-1][: self.history][::-1]
        return "\n\n".join(f"{story.character(e).name or 'Narrator'}: {e.text}" for e in told)

    def generate(self, requests: Sequence[Request]) -> list[str]:
        replies = wait_for(self._ask_all(requests))
        texts = [reply.text if reply.outcome in ("ok", "truncated") else "" for reply in replies]
        if not any(texts):
            raise RuntimeError(f"{replies[0].outcome} {replies[0].detail}".strip())
        return [first_sentences(text) for text in texts]

    async def _ask_all(self, requests: Sequence[Request]) -> list[Reply]:
        return await asyncio.gather(*(ask(self.model, self._chat(request)) for request in requests))

    def _chat(self, request: Request) -> list[Message]:
        story = request.story
        parts = [f"The story so far:\n{request.data or self.preprocess(story)}"]
        segments = build_segments(story, len(story.entries), request.entry, 0, 0)
        for part, own in groupby(segments, lambda segment: segment.part):
            parts.append("\n".join([f"{_HEADINGS[part]}:", *(segment.text for segment in own)]))
        return [Message("system", self.instructions), Message("user", "\n\n".join(parts))]
