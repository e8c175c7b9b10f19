"""Who says what in each file of a corpus, from the files' names or from tables and labels beside them."""
