# Three methods that see only these keywords, beside one that sees the labels.
task: keywords
corpus: {path: "builtin:python-docs", where: {label: [asyncio, email, logging, importlib]}}
categories:
  asyncio: [coroutine, event loop, future]
  email: [header, mime]
  logging: [log*, handler]
  importlib: [import, module]
pipelines:
  keywords:
    - classifier: [keyword_match, ko_seo, seeded]
  supervised:
    - vectorizer: words
    - normalizer: tfidf
    - classifier: svm
evaluate: {folds: 5, scores: [accuracy, macro_f1]}
