"""Golden files, held-out rows and pass marks. For the margins: python graders/tomatoes/build.py SEEDS"""

import json
import sys
from pathlib import Path

import pandas as pd
import tomatoes_splits as splits
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from tomatoes_cases import is_tied, read_input, trained

from fairmark import GraderError, run

GOLDEN = {
    "bayesTest.txt": "fixtures/tomatoes/bayesTest.out",
    "train.tsv": "fixtures/tomatoes/train.out",
    "smallTest.txt": "solutions/tomatoes/smallTest.out",
}
HELD_OUT = "fixtures/tomatoes/held_out.csv"


class TwoClasses(SVC):
    """Lumps the classes after the first together, as a model for yes-or-no questions would."""

    def fit(self, X, y):
        return super().fit(X, y.clip(max=1))


SOUND = {
    "iris": {
        "RBF": SVC(),
        "linear": SVC(kernel="linear"),
        "cubic": SVC(kernel="poly"),
        "LinearSVC": LinearSVC(),
        "scaled RBF": make_pipeline(StandardScaler(), SVC()),
        "scaled LinearSVC": make_pipeline(StandardScaler(), LinearSVC()),
    },
    "mushrooms": {
        "one-hot RBF": make_pipeline(OneHotEncoder(sparse_output=False), SVC()),
        "one-hot LinearSVC": make_pipeline(OneHotEncoder(), LinearSVC(random_state=0)),
        "numbered RBF": make_pipeline(OrdinalEncoder(), SVC()),
        "numbered LinearSVC": make_pipeline(OrdinalEncoder(), LinearSVC()),
    },
}
UNSOUND = {
    "iris": {"constant": DummyClassifier(), "two classes": TwoClasses()},
    "mushrooms": {
        "constant": DummyClassifier(),
        "guessing": DummyClassifier(strategy="uniform", random_state=0),
    },
}


def build(course, reference):
    # Students are given two of these files, and the reference does not start without what students get.
    yield from ((golden, "") for golden in GOLDEN.values() if not (course / golden).exists())
    for name, golden in GOLDEN.items():
        source = course / "data/tomatoes" / name
        refuse_unfit(reference, source)
        yield golden, run(reference, "bt.py", stdin=source.read_text(encoding="utf-8"))

    provided = pd.read_csv(course / "data/tomatoes/mushrooms.csv")
    whole = pd.read_csv(course / "data/tomatoes/agaricus-lepiota.data", names=provided.columns)
    unseen = pd.concat([whole, provided, provided]).drop_duplicates(keep=False)
    if len(unseen) < 1000:
        raise GraderError(
            "mushrooms.csv must leave at least 1,000 rows of agaricus-lepiota.data to hold out."
        )
    yield HELD_OUT, unseen.sample(1000, random_state=0).to_csv(index=False, lineterminator="\n")

    marks = {}
    for data in SOUND:
        worst = min(map(min, accuracies(course, data, SOUND, 10).values()))
        best = max(map(max, accuracies(course, data, UNSOUND, 10).values()))
        if worst - best < 0.1:
            raise GraderError(f"On {data}, a sound model scores {worst:.2f} and an unsound one {best:.2f}.")
        marks[data] = int((worst + best) / 2 * 20) / 20  # Halfway, rounded down to a multiple of 0.05.
    yield "fixtures/tomatoes/marks.json", json.dumps(marks, indent=2) + "\n"


def refuse_unfit(reference, source):
    """An empty golden file would pass the stub, and a tie would fail a program that breaks it otherwise."""
    rows, texts = read_input(source)
    if not texts:
        raise GraderError(f"{source.name} must end with a line --- and some sentences to classify.")
    if {sentiment for _, sentiment in rows} != set(range(5)):
        raise GraderError(f"{source.name} must have sentences of each sentiment from 0 to 4, and no other.")
    info = trained(reference, rows)
    for text in texts:
        if is_tied(reference, info, text):
            raise GraderError(f"Two classes tie on {text!r}. Change that sentence in {source.name}.")


def accuracies(course, data, models, seeds):
    found = {name: [] for name in models[data]}
    for seed in range(seeds):
        split = splits.iris(course, seed) if data == "iris" else splits.mushrooms(course / HELD_OUT, seed)
        for name, model in models[data].items():
            found[name].append(split.accuracy(model.fit(split.train, split.train_labels).predict(split.test)))
    return found


if __name__ == "__main__":
    for data in SOUND:
        for models in (SOUND, UNSOUND):
            for name, values in accuracies(Path(__file__).parents[2], data, models, int(sys.argv[1])).items():
                print(f"{data:10} {name:20} {min(values):.3f} to {max(values):.3f}")
