"""Format Markdown tables and write them to the docs."""

import re
from pathlib import Path

DOCS_DIRECTORY = Path(__file__).resolve().parent.parent / "docs"


def format_table(*rows):
    header, *body = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return "\n".join([header, "|---" * len(rows[0]) + "|", *body])


def format_kilobytes(size):
    return f"{int(size) / 1000:.1f} kB"


def replace_table(text, table):
    """Return `text` with `table` in place of the table whose heading starts with the same words."""
    title = re.match(r"\| ([^,|]*[^,| ])", table)[1]
    # Only a heading has a rule under it: a row of another table may start with the same words.
    pattern = rf"^\| {re.escape(title)}(,| \|).*\n\|-.*(\n\|.*)*"
    text, count = re.subn(pattern, lambda _: table, text, flags=re.MULTILINE)
    if count != 1:
        raise ValueError(f"the page needs one table headed {title!r}, and has {count}")
    return text


def publish_tables(tables, page, write):
    """Print each table as it comes, and with `write` put it in `page` of the docs."""
    for table in tables:
        print(table, end="\n\n", flush=True)
        if write:
            path = DOCS_DIRECTORY / page
            path.write_text(
                replace_table(path.read_text(encoding="utf-8"), table), encoding="utf-8"
            )
