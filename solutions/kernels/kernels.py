"""Support vector machines, kernels and TF-IDF. README.md says what each function must do."""

import math
import string
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from nltk.corpus import stopwords
from nltk.tokenize import TweetTokenizer
from scipy.io import loadmat
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

Array = np.ndarray
Kernel = Callable[[Array, Array], Array]
Corpus = list[list[str]]


def shuffle(X: Array, y: Array) -> tuple[Array, Array]:
    """Provided. The rows and their labels in a mixed order, the same every time."""
    order = np.random.default_rng(0).permutation(len(y))
    return X[order], y[order]


def scale(X: Array) -> Array:
    """Provided. Each column with mean 0 and standard deviation 1."""
    return np.asarray((X - X.mean(axis=0)) / X.std(axis=0))


def load_classes(path1: str, path2: str) -> tuple[Array, Array]:
    """The points of both files, and their labels: 0 for the first file, 1 for the second."""
    # BEGIN SOLUTION
    first, second = (loadmat(path)[Path(path).stem] for path in (path1, path2))
    return np.vstack([first, second]), np.array([0] * len(first) + [1] * len(second))
    # END SOLUTION


def fit_linear(X: Array, y: Array) -> Any:
    """A fitted SVM whose boundary is a straight line."""
    # BEGIN SOLUTION
    return SVC(kernel="linear").fit(X, y)
    # END SOLUTION


def plot_boundary(model: Any, X: Array, y: Array) -> Figure:
    """A new figure with the points, coloured by class, and the model's boundary."""
    # BEGIN SOLUTION
    across, up = np.meshgrid(*np.linspace(X.min(axis=0), X.max(axis=0), 80).T)
    scores = model.decision_function(np.column_stack([across.ravel(), up.ravel()]))
    figure, axes = plt.subplots()
    # Leave room around the outermost points.
    axes.use_sticky_edges = False
    axes.scatter(X[:, 0], X[:, 1], c=y, cmap="coolwarm")
    axes.contour(across, up, scores.reshape(across.shape), levels=[0], colors="black")
    return figure
    # END SOLUTION


def fit_soft_margin(X: Array, y: Array, C: float) -> Any:
    """A fitted LinearSVC that pays C for each unit of margin that a point violates."""
    # BEGIN SOLUTION
    return LinearSVC(C=C).fit(X, y)
    # END SOLUTION


def monomial_kernel(A: Array, B: Array, degree: int) -> Array:
    """Dot products of the points' monomials x1^i * x2^j, for all i + j <= degree."""

    # BEGIN SOLUTION
    def monomials(points: Array) -> Array:
        x1, x2 = points.T
        return np.column_stack([x1**i * x2**j for i in range(degree + 1) for j in range(degree + 1 - i)])

    return np.asarray(monomials(A) @ monomials(B).T)
    # END SOLUTION


def gaussian_kernel(A: Array, B: Array, sigma: float) -> Array:
    """exp(-|a - b|^2 / (2 sigma^2)) for each row a of A and each row b of B."""
    # BEGIN SOLUTION
    squared_distances = ((A[:, None] - B) ** 2).sum(axis=2)
    return np.asarray(np.exp(-squared_distances / (2 * sigma**2)))
    # END SOLUTION


def polynomial_kernel(A: Array, B: Array, degree: int) -> Array:
    """(a . b + 1)^degree for each row a of A and each row b of B."""
    # BEGIN SOLUTION
    return np.asarray((A @ B.T + 1) ** degree)
    # END SOLUTION


def fit_kernel(X: Array, y: Array, kernel: Kernel) -> Any:
    """A fitted SVC that uses the function kernel(A, B), with C=10 and max_iter=100_000."""
    # BEGIN SOLUTION
    return SVC(kernel=kernel, C=10, max_iter=100_000).fit(X, y)
    # END SOLUTION


def choose_sigma(X: Array, y: Array) -> float:
    """A width for the Gaussian kernel that does well on points that it was not fitted to."""
    # BEGIN SOLUTION
    cut = len(y) * 2 // 3

    def held_out_accuracy(sigma: float) -> float:
        model = fit_kernel(X[:cut], y[:cut], partial(gaussian_kernel, sigma=sigma))
        return float(model.score(X[cut:], y[cut:]))

    # Widest first, so that a tie goes to the smoother boundary.
    widths = np.geomspace(10, 0.1, 5)
    return float(max(widths, key=held_out_accuracy))
    # END SOLUTION


def cross_validate(X: Array, y: Array, Cs: Sequence[float], gammas: Sequence[float], k: int) -> Array:
    """An RBF SVC's mean error rate over k folds, with a row for each C and a column for each gamma."""
    # BEGIN SOLUTION
    folds = np.array_split(np.arange(len(y)), k)

    def error(fold: Array, C: float, gamma: float) -> float:
        model = SVC(C=C, gamma=gamma).fit(np.delete(X, fold, axis=0), np.delete(y, fold))
        return float(np.mean(model.predict(X[fold]) != y[fold]))

    return np.array([[np.mean([error(fold, C, gamma) for fold in folds]) for gamma in gammas] for C in Cs])
    # END SOLUTION


def plot_errors(errors: Array, Cs: Sequence[float], gammas: Sequence[float]) -> Figure:
    """A new figure of every error rate, with labels that tell C from gamma."""
    # BEGIN SOLUTION
    figure, axes = plt.subplots()
    axes.plot(range(len(gammas)), errors.T, label=[f"C = {C}" for C in Cs])
    axes.set_xticks(range(len(gammas)), map(str, gammas))
    axes.set(xlabel="gamma", ylabel="error rate")
    axes.legend()
    return figure
    # END SOLUTION


def read_corpus(path: str) -> tuple[Corpus, Array, dict[str, int]]:
    """Each sentence's words, each sentence's label, and each word's count in the whole file."""
    # BEGIN SOLUTION
    unwanted = {*stopwords.words("english"), *string.punctuation}
    tokenizer = TweetTokenizer()
    corpus, targets = [], []
    with Path(path).open(encoding="utf-8") as lines:
        for line in lines:
            sentence, label = line.split("\t")
            corpus.append([word for word in tokenizer.tokenize(sentence.lower()) if word not in unwanted])
            targets.append(int(label))
    return corpus, np.array(targets), Counter(word for words in corpus for word in words)
    # END SOLUTION


def most_frequent(wordfreq: dict[str, int], n: int = 200) -> list[str]:
    """The n words with the highest counts, highest first."""
    # BEGIN SOLUTION
    return [word for word, _ in Counter(wordfreq).most_common(n)]
    # END SOLUTION


def term_frequencies(corpus: Corpus, words: list[str]) -> dict[str, list[float]]:
    """For each word, the share of each sentence that it makes up."""
    # BEGIN SOLUTION
    return {
        word: [sentence.count(word) / len(sentence) if sentence else 0 for sentence in corpus]
        for word in words
    }
    # END SOLUTION


def inverse_document_frequencies(corpus: Corpus, words: list[str]) -> dict[str, float]:
    """For each word, log(N / df): of the N sentences, df hold the word."""
    # BEGIN SOLUTION
    return {word: math.log(len(corpus) / sum(word in sentence for sentence in corpus)) for word in words}
    # END SOLUTION


def tfidf_matrix(corpus: Corpus, words: list[str]) -> Array:
    """TF times IDF, with a row for each sentence and a column for each word."""
    # BEGIN SOLUTION
    tf, idf = term_frequencies(corpus, words), inverse_document_frequencies(corpus, words)
    return np.column_stack([np.array(tf[word]) * idf[word] for word in words])
    # END SOLUTION


def train_svc(X: Array, y: Array) -> Any:
    """An RBF SVC with C=1000 and gamma=1, fitted to all these rows."""
    # BEGIN SOLUTION
    return SVC(C=1000, gamma=1).fit(X, y)
    # END SOLUTION


def train_logistic(X: Array, y: Array) -> Any:
    """Extra credit. A logistic regression, fitted to these rows."""
    # BEGIN SOLUTION
    return LogisticRegression().fit(X, y)
    # END SOLUTION


def classify_harder(train_texts: list[str], train_labels: list[int], test_texts: list[str]) -> Any:
    """Extra credit. A label, 0 or 1, for each test text."""
    # BEGIN SOLUTION
    vectorizer = TfidfVectorizer()  # Every word, stop words too, with each sentence scaled to length 1.
    model = train_logistic(vectorizer.fit_transform(train_texts), np.array(train_labels))
    return model.predict(vectorizer.transform(test_texts))
    # END SOLUTION


def load_example(name: str) -> tuple[Array, Array]:
    """Provided. One of ex1, ex2, ex1b and ex3, shuffled and scaled."""
    X, y = load_classes(f"{name}_class1.mat", f"{name}_class2.mat")
    return shuffle(scale(X), y)


def show_linear() -> None:
    """Provided. A straight boundary, and what C does about an outlier."""
    X, y = load_example("ex1")
    plot_boundary(fit_linear(X, y), X, y).suptitle("ex1")
    X, y = load_example("ex2")
    for C in (0.1, 1, 10, 100):
        plot_boundary(fit_soft_margin(X, y, C), X, y).suptitle(f"ex2, C = {C}")


def show_kernels() -> None:
    """Provided. A straight boundary on ex1b, then each kernel's."""
    X, y = load_example("ex1b")
    plot_boundary(fit_linear(X, y), X, y).suptitle("ex1b, linear")
    for kernel in (
        *(partial(monomial_kernel, degree=degree) for degree in (2, 4, 10)),
        *(partial(polynomial_kernel, degree=degree) for degree in (2, 4, 6)),
        partial(gaussian_kernel, sigma=choose_sigma(X, y)),
    ):
        plot_boundary(fit_kernel(X, y, kernel), X, y).suptitle(f"{kernel.func.__name__} {kernel.keywords}")


def show_cross_validation() -> None:
    """Provided. The error rates on ex3."""
    Cs, gammas = [0.01, 0.1, 1, 10, 100], [0.01, 0.1, 1, 10, 100, 1000]
    plot_errors(cross_validate(*load_example("ex3"), Cs, gammas, 5), Cs, gammas)


def show_sentiment(path: str = "trainingSimpler.txt", train: Callable[..., Any] | None = None) -> None:
    """Provided. Trains on four fifths of the sentences and prints the accuracy on the rest."""
    corpus, targets, wordfreq = read_corpus(path)
    X, y = shuffle(tfidf_matrix(corpus, most_frequent(wordfreq)), targets)
    cut = len(y) * 4 // 5
    model = (train or train_svc)(X[:cut], y[:cut])
    print(f"Validation accuracy on {path}: {np.mean(model.predict(X[cut:]) == y[cut:]):.3f}")


if __name__ == "__main__":
    for show in (show_linear, show_kernels, show_cross_validation, show_sentiment):
        try:
            show()
        except NotImplementedError:
            print(f"{show.__name__} needs a function that you have yet to write.")
        plt.show()
