# Every kind of supervised classifier, against naive Bayes as the baseline.
task: classify
corpus: builtin:python-docs
pipelines:
  bayes:
    - vectorizer: words
    - classifier: naive_bayes
  weighted:
    - vectorizer: words
    - normalizer: tfidf
    - reducer: [none, {chi2: {k: 500}}]
    - classifier: [svm, nbsvm, maxent, knn, rocchio, decision_tree]
  language-model:
    - classifier: language_model
evaluate: {baseline: bayes, compare: reducer, learning_curve: true}
