# Who gave a State of the Union address? Burrows's Delta and its kin. Needs the extra `examples`.
# Samples of one address stay in one fold, so no pipeline is scored on an address that it has seen.
task: classify
corpus:
  path: builtin:sotu
  label: president
  where: {president: [Ronald Reagan, William J. Clinton, George W. Bush, Barack Obama]}
  sample_words: 2000
pipelines:
  delta:
    - vectorizer: words
    - normalizer: probability
    - reducer: {frequency: {k: [100, 300]}}
    - metric: [burrows, eder, cosine_delta, minmax]
    - classifier: rocchio
  style:
    - vectorizer: style
    - normalizer: zscore
    - classifier: maxent
evaluate: {compare: metric}
