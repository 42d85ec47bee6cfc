"""Forty correct ways to draw a word from a list in which it may be repeated. Each defines `pick(words)`."""

IMPORTS = """
import bisect, collections, fractions, functools, itertools, math, random, secrets
from collections import Counter
import numpy as np
"""

CORRECT = {
    "choice": "def pick(words): return random.choice(words)",
    "imported names": """
from random import random as uniform
def pick(words): return words[int(uniform() * len(words))]
""",
    "randint": "def pick(words): return words[random.randint(1, len(words)) - 1]",
    "import inside": """
def pick(words):
    from random import randrange
    return words[-1 - randrange(len(words))]
""",
    "choices": "def pick(words): return random.choices(words)[0]",
    "weights": """
def pick(words):
    counts = Counter(words)
    return random.choices(list(counts), weights=counts.values(), k=1).pop()
""",
    "sample": "def pick(words): return random.sample(words, 1)[0]",
    "sample with counts": """
def pick(words):
    counts = Counter(words)
    return random.sample(sorted(counts), 1, counts=[counts[word] for word in sorted(counts)])[0]
""",
    "shuffle": """
def pick(words):
    random.shuffle(words)
    return words[0]
""",
    "running total": """
def pick(words):
    goal, total = random.random(), 0.0
    for word, count in Counter(words).items():
        total += count / len(words)
        if goal <= total:
            return word
""",
    "subtracts": """
def pick(words):
    left = random.uniform(0, len(words))
    for word, count in Counter(words).items():
        left -= count
        if left < 0:
            break
    return word
""",
    "tickets": """
def pick(words):
    ticket = random.randrange(1000 * len(words))
    for word, count in Counter(words).most_common():
        if ticket < 1000 * count:
            return word
        ticket -= 1000 * count
""",
    "bisect": """
def pick(words):
    counts = Counter(words)
    totals = list(itertools.accumulate(counts.values()))
    return list(counts)[bisect.bisect_right(totals, random.random() * totals[-1])]
""",
    "ceiling": "def pick(words): return words[math.ceil((1 - random.random()) * len(words)) - 1]",
    "fractions": """
def pick(words):
    goal = random.random()
    return next(word for at, word in enumerate(words, 1) if fractions.Fraction(at, len(words)) > goal)
""",
    "reservoir": """
def pick(words):
    for seen, word in enumerate(words, 1):
        if random.randrange(seen) == 0:
            kept = word
    return kept
""",
    "a coin for each": """
def pick(words):
    if random.random() < 1 / len(words):
        return words[0]
    return pick(words[1:])
""",
    "bits until they fit": """
def pick(words):
    while (at := random.getrandbits(len(words).bit_length())) >= len(words):
        pass
    return words[at]
""",
    "alias table": """
def pick(words):
    counts = Counter(words)
    scaled = {word: count * len(counts) / len(words) for word, count in counts.items()}
    alias = {}
    small, large = [w for w in scaled if scaled[w] < 1], [w for w in scaled if scaled[w] >= 1]
    while small and large:
        word, alias[word] = small.pop(), large[-1]
        scaled[large[-1]] -= 1 - scaled[word]
        if scaled[large[-1]] < 1:
            small.append(large.pop())
    word = random.choice(list(counts))
    return word if random.random() < scaled[word] else alias.get(word, word)
""",
    "cached table": """
@functools.lru_cache
def table(words): return list(itertools.accumulate(Counter(words).values()))
def pick(words): return random.choices(list(Counter(words)), cum_weights=table(tuple(words)))[0]
""",
    "private generator": """
GENERATOR = random.Random(7)
def pick(words): return words[math.floor(GENERATOR.random() * len(words))]
""",
    "new Random each call": "def pick(words): return random.Random().choice(words)",
    "a class": """
class Urn:
    def __init__(self): self.chance = random.Random(3).random
    def draw(self, words): return words[int(len(words) * self.chance())]
URN = Urn()
def pick(words): return URN.draw(words)
""",
    "secrets": "def pick(words): return secrets.choice(words)",
    "SystemRandom": "def pick(words): return random.SystemRandom().choices(words)[0]",
    "numpy choice": "def pick(words): return str(np.random.choice(words))",
    "numpy p": """
def pick(words):
    distinct, counts = np.unique(words, return_counts=True)
    return np.random.choice(distinct, size=1, p=counts / counts.sum())[0]
""",
    "numpy randint": """
from numpy.random import randint
def pick(words): return words[randint(len(words))]
""",
    "numpy searchsorted": """
def pick(words):
    distinct, counts = np.unique(words, return_counts=True)
    return distinct[np.searchsorted(np.cumsum(counts / len(words)), np.random.rand())]
""",
    "numpy argmax in float32": """
def pick(words):
    distinct, counts = np.unique(words, return_counts=True)
    return distinct[np.argmax(np.random.uniform() < (counts / len(words)).astype("float32").cumsum())]
""",
    "numpy multinomial": """
def pick(words):
    distinct, counts = np.unique(words, return_counts=True)
    return distinct[np.random.multinomial(1, counts / len(words)).argmax()]
""",
    "numpy vector": "def pick(words): return words[(np.random.random(2) * len(words)).astype(int)[1]]",
    "RandomState": """
STATE = np.random.RandomState(0)
def pick(words): return STATE.choice(words, 1, replace=False)[0]
""",
    "Generator": """
RNG = np.random.default_rng()
def pick(words):
    counts = Counter(words)
    return list(counts)[RNG.choice(len(counts), p=np.array(list(counts.values())) / len(words))]
""",
    "Generator as a default": """
def pick(words, rng=np.random.default_rng(1)): return words[rng.integers(0, len(words) - 1, endpoint=True)]
""",
    "new Generator each call": "def pick(words): return np.random.default_rng().permutation(words)[0]",
    "pandas": """
import pandas as pd
def pick(words): return pd.Series(words).sample().iloc[0]
""",
    "race of clocks": """
def pick(words):
    counts = Counter(words)
    return min(counts, key=lambda word: random.expovariate(counts[word]))
""",
    "accept or reject": """
def pick(words):
    counts = Counter(words)
    while True:
        word = random.choice(list(counts))
        if random.random() * max(counts.values()) < counts[word]:
            return word
""",
    "draws ahead": """
AHEAD = []
def pick(words):
    if not AHEAD:
        AHEAD.extend(random.random() for _ in range(100))
    return words[int(AHEAD.pop() * len(words))]
""",
}
