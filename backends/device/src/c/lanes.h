// Operations on lanes that are packed into a word.
