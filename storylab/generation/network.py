"""GPT-2 with summed segment embeddings, and the inputs that it takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from storylab.errors import InputError, missing_extra
from storylab.generation.packing import Packing, Piece, as_tokenizer
from storylab.generation.pretrained import load_tokenizer, no_bars, pretrained
from storylab.generation.segments import LABELS

try:
    import torch
    from safetensors.torch import load_file, save_file
except ImportError:
    raise missing_extra("The GPT-2 generator", "generate") from None

_LABEL_FILE = "labels.safetensors"


class Encoded(NamedTuple):
    ids: list[int]
    labels: list[tuple[str, ...]]  # of each token
    n_entry: int  # how many of the last tokens are the entry's own, its end included


class Network(torch.nn.Module):
    """A token's input is its own embedding plus that of each label of its segment.

    Labels start at zero and a separator is a line break, so before any training this is exactly
    the pretrained model on the segments' text.
    """

    def __init__(self, source: str | Path) -> None:
        super().__init__()
        self.tokenizer = load_tokenizer(source)
        options = {"use_safetensors": True, "dtype": torch.float32}
        self.model = pretrained("AutoModelForCausalLM", source, **options)
        self.tokenize = as_tokenizer(self.tokenizer)
        self.end: int = self.tokenizer.eos_token_id
        self.separator: int = self.tokenizer.encode("\n", add_special_tokens=False)[-1]
        width = self.model.get_input_embeddings().embedding_dim
        self.labels = torch.nn.Parameter(torch.zeros(len(LABELS), width))
        if (saved := Path(source, _LABEL_FILE)).is_file():
            self.labels.data.copy_(load_file(saved)["labels"])
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        self.device = accelerator or torch.device("cpu")
        self.to(self.device).eval()

    def save(self, folder: Path) -> None:
        with no_bars():
            self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        save_file({"labels": self.labels.data}, folder / _LABEL_FILE)

    def check_fits(self, packing: Packing) -> None:
        if packing.budget > (most := self.model.config.max_position_embeddings):
            raise InputError(f"The model reads up to {most:,} tokens, so lower the budget to that.")

    def encode(self, pieces: Sequence[Piece]) -> Encoded:
        ids: list[int] = []
        labels: list[tuple[str, ...]] = []
        n_entry = 0
        for piece in (piece for piece in pieces if piece.kept):
            is_entry = piece.segment.part == "entry"
            # An entry that was cut has not ended.
            tokens = [*piece.tokens, *[self.end] * (is_entry and piece.kept == piece.full)]
            ids += [self.separator if ids else self.end, *tokens]
            labels += [("separator", *piece.segment.labels), *[piece.segment.labels] * len(tokens)]
            n_entry = len(tokens) * is_entry
        return Encoded(ids, labels, n_entry)

    def opened(self, context: Sequence[Piece], entry: Sequence[int] = ()) -> Encoded:
        """A context, then the entry's separator and any tokens of it."""
        ids, labels, _ = self.encode(context)
        ids += [self.separator if ids else self.end, *entry]
        return Encoded(ids, [*labels, ("separator", "move"), *[("move",)] * len(entry)], len(entry))

    def batch(self, examples: Sequence[Encoded]) -> tuple[torch.Tensor, dict[str, Any]]:
        """The ids and the model's inputs, padded on the left so that all rows end together."""
        width = max(len(example.ids) for example in examples)
        kinds: dict[tuple[str, ...], int] = {(): 0}
        ids, of_kind, mask = [], [], []
        for example in examples:
            padding = [0] * (width - len(example.ids))
            ids.append(padding + example.ids)
            of_kind.append(
                padding + [kinds.setdefault(each, len(kinds)) for each in example.labels]
            )
            mask.append(padding + [1] * len(example.ids))
        id_rows, kind_rows, mask_rows = (
            torch.tensor(r, device=self.device) for r in (ids, of_kind, mask)
        )
        # Indexing would sum the gradient in no fixed order, and bfloat16 would lose much of it.
        added = torch.nn.functional.embedding(kind_rows, self.summed(list(kinds)).float())
        return id_rows, {
            "inputs_embeds": self.embed(id_rows) + added,
            "attention_mask": mask_rows,
            "position_ids": (mask_rows.cumsum(1) - 1).clamp(min=0),
        }

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.model.get_input_embeddings()(ids)

    @property
    def has_bfloat16(self) -> bool:
        """In hardware, where it is several times faster. Emulated, it is far slower."""
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return self.device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def summed(self, kinds: Sequence[tuple[str, ...]]) -> torch.Tensor:
        """A label that a segment has twice counts twice; one that is unknown counts not at all."""
        counts = [[labels.count(label) for label in LABELS] for labels in kinds]
        return torch.tensor(counts).to(self.labels) @ self.labels

    def losses(self, examples: Sequence[Encoded], context: bool = False) -> torch.Tensor:
        """The loss at each token of the entries or, with ``context``, at every token, in order."""
        ids, inputs = self.batch(examples)
        hidden = self.model.base_model(**inputs, use_cache=False).last_hidden_state[:, :-1]
        counts = [len(example.ids) - 1 if context else example.n_entry for example in examples]
        from_end = torch.arange(ids.shape[1] - 1, 0, -1, device=self.device)
        scored = from_end <= torch.tensor(counts, device=self.device)[:, None]
        # The output layer is half of the work, so it sees only the places that are scored.
        logits = self.model.get_output_embeddings()(hidden[scored])
        return torch.nn.functional.cross_entropy(
            logits.float(), ids[:, 1:][scored], reduction="none"
        )
