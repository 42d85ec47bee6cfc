"""A result as the output of a notebook's cell."""

from fairmark.core.result import Result
from fairmark.core.text import printable
from fairmark.views.causes import by_cause
from fairmark.views.lines import pointer
from fairmark.views.pages import environment


def cell_page(result: Result, question: str) -> str:
    """`question` is empty if all were checked. Styles are inline, as Jupyter drops any others."""
    causes = {cause.check.id: cause.check for cause in by_cause(result.checks)}
    page = environment().get_template("cell.html")
    return printable(page.render(result=result, question=question, causes=causes, pointer=pointer))
