"""A program that turns a PDF into pictures, or a Word file or a web page into harmless HTML.

It reads the file from its standard input. It is a process of its own since the file is a student's, and may
make a parser crash or run away.
"""

import io
import sys
from pathlib import Path

import msgspec

SECONDS = 20
MEMORY_BYTES = 2 * 2**30
PAGE_PIXELS = (1400, 2800)  # The most that a picture has across, and down.
LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib")
FONTS = ("/usr/share/fonts", "/usr/local/share/fonts")
HTML_TAGS = """p br hr div span h1 h2 h3 h4 h5 h6 ul ol li dl dt dd b strong i em u s sub sup code pre
    blockquote table thead tbody tr th td img figure figcaption"""


class Converted(msgspec.Struct):
    page_count: int = 0
    pages: list[bytes] = []  # JPEG.
    html: str = ""
    problem: str = ""


def convert_pdf(data: bytes, first: int, count: int) -> Converted:
    import pypdfium2

    document = pypdfium2.PdfDocument(data)
    document.init_forms()  # Answers may be typed into a form's fields.
    pages = []
    for index in range(first, min(first + count, len(document))):
        page, picture = document[index], io.BytesIO()
        scale = min(most / max(size, 1) for most, size in zip(PAGE_PIXELS, page.get_size(), strict=True))
        page.render(scale=scale).to_pil().convert("RGB").save(picture, "JPEG", quality=85)
        pages.append(picture.getvalue())
    return Converted(len(document), pages)


def convert_word(data: bytes) -> Converted:
    import mammoth

    return convert_html(mammoth.convert_to_html(io.BytesIO(data)).value)


def convert_html(text: str) -> Converted:
    import nh3

    cleaned = nh3.clean(
        text,
        tags=set(HTML_TAGS.split()),
        clean_content_tags={"script", "style", "title"},
        attributes={"img": {"src", "alt"}, "td": {"colspan", "rowspan"}, "th": {"colspan", "rowspan"}},
        url_schemes={"data"},
        attribute_filter=lambda _, name, value: (
            None if name == "src" and not value.startswith("data:image/") else value
        ),
    )
    return Converted(html=cleaned)


def confine() -> None:
    """On Linux: bounded memory and, with Landlock, no files but Python's own and the fonts."""
    if sys.platform == "linux":
        import resource

        import py_landlock

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        try:
            py_landlock.get_abi_version()
        except (py_landlock.LandlockError, OSError):
            return
        folders = map(Path, (*sys.path, sys.base_prefix, *LIBRARIES, *FONTS))
        py_landlock.Landlock(strict=False).allow_read(*filter(Path.is_dir, folders)).apply()


def main(kind: str, *numbers: str) -> None:
    data = sys.stdin.buffer.read()
    confine()
    try:
        if kind == "pdf":
            converted = convert_pdf(data, *map(int, numbers))
        else:
            converted = convert_word(data) if kind == "word" else convert_html(data.decode())
    except Exception as error:  # The parsers raise many kinds.
        converted = Converted(problem=str(error)[:300] or type(error).__name__)
    sys.stdout.buffer.write(msgspec.msgpack.encode(converted))


if __name__ == "__main__":
    main(*sys.argv[1:])
