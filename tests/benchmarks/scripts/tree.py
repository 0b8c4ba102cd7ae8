import sys

import fastcluster
import numpy as np
from reading import LABELS, TEXTS
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import squareform
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.pairwise import cosine_distances

X = TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True).fit_transform(TEXTS)
distances = squareform(cosine_distances(X), checks=False)
if sys.argv[2] == "ward":
    distances = np.sqrt(2 * distances)  # between unit vectors
tree = fastcluster.linkage(distances, sys.argv[2], preserve_input=False)
print(normalized_mutual_info_score(LABELS, fcluster(tree, len(set(LABELS)), "maxclust")))
