"""JSON documents as rows, in which a key, or a dotted path of keys, is a column."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from dtp.detector.tables.grid import Chunk, chunks_of_rows
from dtp.detector.tables.source import InputError, Source
from dtp.detector.tables.table import cell_text
from dtp.hmil.folding import fold
from dtp.hmil.reading import read_numbered

#: The keys of this many documents are the columns, besides those that are asked for.
TOP_DOCUMENTS = 1000
MOST_COLUMNS = 100


def numbered_documents(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object after its line number. An array at the top holds documents."""
    try:
        for line, value in read_numbered(source.path):
            for document in value if isinstance(value, list) else [value]:
                if not isinstance(document, dict):
                    raise source.error("each document must be an object, {...}", row=line)
                yield line, document
    except ValueError as error:
        raise InputError(str(error)) from None


def read_documents(source: Source, wanted: Sequence[str]) -> Iterator[Chunk]:
    """The wanted paths that some document has, and the top keys that hold plain values."""
    names: dict[str, str] = {}  # by their folded spelling
    for _, document in islice(numbered_documents(source), TOP_DOCUMENTS):
        for key, value in document.items():
            if not isinstance(value, dict | list) and len(names) < MOST_COLUMNS:
                names.setdefault(fold(key), _encodable(key))
    for path in wanted:
        paths = (key for _, document in numbered_documents(source) for key, _ in leaves(document))
        if fold(path) in map(fold, paths):
            names[fold(path)] = path
        elif has_path(source, path):
            raise source.error("it is an object or lies in a list; give one value", column=path)
    columns = list(names.values())
    rows = ((line, _cells(document, columns)) for line, document in numbered_documents(source))
    return chunks_of_rows(dict(enumerate(columns)), rows)


def leaves(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The dotted paths through objects, each with its plain value or list."""
    for key, value in document.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def has_path(source: Source, path: str) -> bool:
    """Whether some document has this path, through objects or lists."""
    return any(without(document, [path]) != document for _, document in numbered_documents(source))


def without(document: Any, paths: Iterable[str]) -> Any:
    """A copy of the document without these paths in any spelling, also within its lists.

    An object that held nothing else goes too, since an unlabelled document will not have it.
    """
    if isinstance(document, list):
        return [without(item, paths) for item in document]
    if not isinstance(document, dict):
        return document
    folded, kept = list(map(fold, paths)), {}
    for key, inner in document.items():
        name = fold(str(key))
        within = [path[len(name) + 1 :] for path in folded if path.startswith(f"{name}.")]
        inner = without(inner, within) if within else inner
        if name not in folded and not (within and inner == {}):
            kept[key] = inner
    return kept


def _cells(document: dict[str, Any], paths: Sequence[str]) -> list[str]:
    values = dict(leaves(document))
    folded = {fold(path): value for path, value in values.items()}
    return [_encodable(cell_text(values.get(path, folded.get(fold(path))))) for path in paths]


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()
