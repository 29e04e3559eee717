"""Files that a release wrote. They are never rewritten: every later release must open them."""

import json
import shutil
from pathlib import Path

import pytest

import storylab as sl
from storylab.store.studies import CRITERIA, StudyStore

STORED = Path(__file__).with_name("stored")


def test_format_1_of_a_corpus_and_a_topic_model():
    corpus = sl.load_corpus(STORED / "corpus_format1")
    assert corpus.entries["character"].tolist() == ["Ada", "Bo"] * 4
    assert corpus.stories["world"].tolist() == ["synthetic"] * 2
    model = sl.load_topic_model(STORED / "topic_model_format1.npz")
    sea, kitchen = model.predict(["a ship", "an oven"])
    assert model.predict(corpus).tolist() == model.labels_.tolist() == [sea, kitchen] * 4
    words = model.top_words(2).groupby("topic")["word"].agg(" ".join)
    assert (words[sea], words[kitchen]) == ("mast tide", "bread soup")


def test_format_1_of_a_benchmark_run():
    run = sl.read_run(STORED / "synthetic_run_format1.sqlite")
    assert [len(each) for each in (run.works, run.ratings, run.playtests)] == [92, 1496, 4]
    assert run.scores["score"].sum() == 5485.5


def test_format_1_of_a_study_with_its_draft():
    path = STORED / "synthetic_study_format1.sqlite"
    [entry] = sl.read_edits(path)[["edited", *CRITERIA]].to_numpy().tolist()
    assert entry == ["The lamp gutters. Dawn.", 1, 2, 3, 4]
    assert StudyStore(path).draft(2)["text"] == "A draft."


def test_format_1_of_a_generator():
    pytest.importorskip("transformers", reason="install the generate extra")
    corpus = sl.with_split(sl.load_corpus(STORED / "corpus_format1"))
    found = sl.perplexity(STORED / "generator_format1", corpus, splits=["train"])
    assert found["perplexity"][0] == pytest.approx(15.63, rel=0.05)


def test_format_1_of_a_report_keeps_its_entries(tmp_path):
    folder = shutil.copytree(STORED / "report_format1", tmp_path / "report")
    before = json.loads((folder / "manifest.json").read_text())["notebooks"]
    sl.run_report("prose_novelty", out=folder)
    after = json.loads((folder / "manifest.json").read_text())["notebooks"]
    assert list(after) == ["tour", "prose_novelty"] and after["tour"] == before["tour"]
