"""The one tokeniser, with sentences and stopwords."""
