# Which package of Python's standard library is a docstring from? The corpus needs no download.
task: classify
corpus: builtin:python-docs
pipelines:
  bag-of-words:
    - vectorizer: {words: {ngrams: [1, 2]}}
    - normalizer: [none, tfidf]
    - classifier: [naive_bayes, svm]
