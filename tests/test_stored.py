"""Files that a release wrote. They are never rewritten: every later release must open them."""

from pathlib import Path

import storylab as sl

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
