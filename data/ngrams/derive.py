"""Remakes wine.csv and corpus.txt: python data/ngrams/derive.py"""

import re
from pathlib import Path

from sklearn.datasets import load_wine

HERE = Path(__file__).resolve().parent
CUE = r"—?\[(?:[Aa]pplause|[Ll]aughter|Inaudible|At this point[^]]*)\]"
AUDIENCE = r"Audience members?\. .*?The President\. |^The President\. "

load_wine(as_frame=True).frame.to_csv(HERE / "wine.csv", lineterminator="\n")

text = "\n".join(path.read_text(encoding="utf-8") for path in sorted(HERE.glob("speeches/*.txt")))
text = re.sub(f"{AUDIENCE}|{CUE}", "", text.replace("--", "—"), flags=re.DOTALL | re.MULTILINE)
text = re.sub(r"\[(\w+)\]\*", r"\1", text)  # The transcriber's corrections.
# In ASCII, a plain open() reads it alike on every system.
lines = [" ".join(line.replace("—", " -- ").split()) for line in text.splitlines()]
(HERE / "corpus.txt").write_text("\n".join(filter(None, lines)) + "\n", encoding="ascii", newline="\n")
