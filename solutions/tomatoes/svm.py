"""Support vector machines for measurements and for categories: python svm.py"""

from typing import Any

import pandas as pd
from numpy.typing import NDArray
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC


def classify_iris(X_train: NDArray[Any], y_train: NDArray[Any], X_test: NDArray[Any]) -> Any:
    """An SVM's label for each row of `X_test`. A row holds four measurements of one flower."""
    # BEGIN SOLUTION
    model = make_pipeline(StandardScaler(), SVC())
    return model.fit(X_train, y_train).predict(X_test)
    # END SOLUTION


def classify_mushrooms(train: pd.DataFrame, test: pd.DataFrame) -> Any:
    """An SVM's label for each row of `test`, which has every column of `train` but `class`."""
    # BEGIN SOLUTION
    # Categories have no order, so each gets a column of its own. "?" is one more category.
    model = make_pipeline(OneHotEncoder(sparse_output=False), SVC())
    return model.fit(train.drop(columns="class"), train["class"]).predict(test)
    # END SOLUTION


if __name__ == "__main__":
    X_train, X_test, y_train, y_test = train_test_split(*load_iris(return_X_y=True))
    print("Iris accuracy:", (y_test == classify_iris(X_train, y_train, X_test)).mean())

    train, test = train_test_split(pd.read_csv("mushrooms.csv"))
    labels = test.pop("class").to_numpy()
    print("Mushroom accuracy:", (labels == classify_mushrooms(train, test)).mean())
