"""The obvious scikit-learn script, as a peer: tf-idf of words and pairs, and logistic regression.

sklearn_script.py train LABELLED_LINES MODEL | lines MODEL FILE | folder MODEL FOLDER
"""

import pickle
import sys
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

action, first, second = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
if action == "train":
    labels, _, texts = zip(
        *(line.partition(" ") for line in first.read_text("utf-8").split("\n")[:-1]), strict=True
    )
    vectorizer = TfidfVectorizer(
        token_pattern=r"(?u)\b\w+\b", ngram_range=(1, 2), min_df=2, sublinear_tf=True
    )
    second.write_bytes(pickle.dumps(make_pipeline(vectorizer, LogisticRegression(C=10)).fit(texts, labels)))
else:
    model = pickle.loads(first.read_bytes())
    if action == "lines":
        documents = second.read_text("utf-8").split("\n")[:-1]
    else:
        documents = [path.read_text("utf-8") for path in sorted(second.rglob("*.txt"))]
    for chances in model.predict_proba(documents):
        sys.stdout.write(f"{model.classes_[chances.argmax()]}\t{chances.max():.6f}\n")
