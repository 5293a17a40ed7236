"""Prints a sentence transformer's errors on each task, as transformers.tsv has them.

It needs the `sentence-transformers` package, which downloads the models. Fine-tuning is best run on a GPU.
"""

from statistics import mean

import numpy as np
import torch
from peers import TASKS, Examples, errors, parser, splits
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

ENGLISH = "ag_news wikinews_en huffpost_headlines sms_spam youtube_spam enron_spam mr trec 20ng"
TOKENS = 256
SIZES, SEEDS = (8, 32), (0, 1, 2)
EPOCHS, BATCH, RATE = 3, 32, 3e-5


def model_for(task: str) -> str:
    is_english = task.partition(":")[0] in ENGLISH.split()
    return "sentence-transformers/" + (
        "all-mpnet-base-v2" if is_english else "paraphrase-multilingual-MiniLM-L12-v2"
    )


def frozen(model: str, train: Examples, test: Examples) -> list[float]:
    """For each size, the balanced error in percent of a logistic regression on so many examples a label."""
    encoder = SentenceTransformer(model)
    encoder.max_seq_length = TOKENS
    labels, unseen = np.array(train[1]), encoder.encode(test[0], normalize_embeddings=True)

    def balanced_error(size: int, seed: int) -> float:
        chance = np.random.default_rng(seed)
        rows = np.concatenate(
            [chance.permutation(np.flatnonzero(labels == own))[:size] for own in np.unique(labels)]
        )
        seen = encoder.encode([train[0][row] for row in rows], normalize_embeddings=True)
        answers = LogisticRegression(C=30, max_iter=1000).fit(seen, labels[rows]).predict(unseen)
        return 100 * (1 - balanced_accuracy_score(test[1], answers))

    return [round(mean(balanced_error(size, seed) for seed in SEEDS), 1) for size in SIZES]


def fine_tuned(model: str, train: Examples, test: Examples) -> int:
    """The test errors after one run on all the training examples, with usual settings and no search."""
    torch.manual_seed(0)
    names, device = sorted(set(train[1])), "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForSequenceClassification.from_pretrained(model, num_labels=len(names)).to(device)

    def logits(texts: list[str], rows: torch.Tensor) -> torch.Tensor:
        tokens = tokenizer(
            [texts[row] for row in rows],
            truncation=True,
            max_length=TOKENS,
            padding=True,
            return_tensors="pt",
        )
        return network(**tokens.to(device)).logits

    targets = torch.tensor([names.index(label) for label in train[1]])
    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(len(targets)).split(BATCH)]
    optimizer = torch.optim.AdamW(network.parameters(), RATE)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
    network.train()
    for rows in batches:
        torch.nn.functional.cross_entropy(logits(train[0], rows), targets[rows].to(device)).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    network.eval()
    with torch.no_grad():
        chosen = torch.cat(
            [logits(test[0], rows).argmax(1) for rows in torch.arange(len(test[0])).split(BATCH)]
        )
    return errors([names[place] for place in chosen], test[1])


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--fine-tune", action="store_true", help="also fill the column fine_tuned_errors")
    given = options.parse_args()
    print("task", "fine_tuned_errors", *(f"frozen_{size}" for size in SIZES), sep="\t")
    for task in given.tasks or TASKS:
        model, (train, test) = model_for(task), splits(given.corpora, task)
        tuned = fine_tuned(model, train, test) if given.fine_tune else ""
        print(task, tuned, *frozen(model, train, test), sep="\t", flush=True)
