"""Packing against a fresh solver for each entry, and sampling against transformers.generate."""

from unittest.mock import patch

import torch
from harness import race
from kiwisolver import Solver, Variable, strength

import storylab as sl
from storylab.generation.network import Network
from storylab.generation.packing import as_tokenizer
from storylab.generation.sampling import Sampling, sample
from storylab.generation.stories import choose_moves

MODEL = "distilbert/distilgpt2"


def fresh_solver(full, priorities, targets, entry, budget):
    """All the constraints in a new solver, with the lengths as constants."""
    solver, lengths = Solver(), [Variable() for _ in full]
    solver.addConstraint(sum(lengths[1:], lengths[0]) == min(budget, sum(full)))
    for rank, index in enumerate(sorted(range(len(full)), key=priorities.__getitem__)):
        length, weight = lengths[index], 10 if entry and index == len(full) - 1 else 1
        solver.addConstraint(length >= 1)
        solver.addConstraint(length <= full[index])
        solver.addConstraint((length == targets[index]) | strength.strong * weight)
        solver.addConstraint((length >= full[index]) | strength.medium * (1 + rank))
    solver.updateVariables()
    return [round(length.value()) for length in lengths]


def packing_race(name, corpus, packing):
    """Both build the segments and cut the tokens, which are cached, in the same way."""
    moves, tokenize = choose_moves(corpus, most=2000), as_tokenizer(None)

    def ours():
        return [[piece.kept for piece in packing.example(*move, tokenize)] for move in moves]

    def peer():
        with patch("storylab.generation.packing.cassowary", fresh_solver):
            return ours()

    assert peer() == ours()
    cut = sum(sum(lengths) == packing.budget for lengths in ours()) / len(moves)
    job = f"Pack 2,000 entries of {name} into {packing.budget} tokens, history {packing.history}"
    return race(f"{job} ({cut:.0%} fill it)", "a fresh solver each", peer, ours, 2)


def sampling_race(network, moves, name, n_tokens=48, **settings):
    """Both write exactly as many tokens, so stopping at four sentences earns nothing here."""
    packing = sl.Packing(128 + n_tokens, history=6)
    prompts = [
        network.opened(packing.prompt(*m, m.entry, network.tokenize, n_tokens)) for m in moves
    ]
    ids, inputs = network.batch(prompts)
    settings = {"top_k": 0, "top_p": 1.0, "temperature": 0.7} | settings
    own = Sampling(**settings, max_tokens=n_tokens, min_tokens=n_tokens, sentences=0)
    settings |= {
        "max_new_tokens": n_tokens,
        "min_new_tokens": n_tokens,
        "pad_token_id": network.end,
    }

    @torch.inference_mode()
    def peer():
        network.model.generate(
            ids, attention_mask=inputs["attention_mask"], do_sample=True, **settings
        )

    job = f"Sample {n_tokens} tokens from distilgpt2, {name}, a batch of {len(moves)}"
    return race(
        job,
        "transformers.generate",
        peer,
        lambda: sample(network, prompts, range(len(moves)), own),
        1,
        3,
    )


def results():
    plays = sl.datasets.plays()
    yield packing_race("the plays", plays, sl.Packing(128, history=6))
    yield packing_race("the sample", sl.datasets.sample_corpus(), sl.Packing(256, history=3))
    network, moves = Network(MODEL), choose_moves(plays, most=8)
    for batch in (moves[:1], moves):
        yield sampling_race(network, batch, "nucleus", top_p=0.9)
        yield sampling_race(network, batch, "top-k", top_k=40)
