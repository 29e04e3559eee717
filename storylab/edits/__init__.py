"""How much generated text survives an author's edit: USER, ROUGE and diffs."""
