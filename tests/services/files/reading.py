from services.files.documents import DocumentFile
from services.files.options import DocumentOptions


def open_file(path, max_bytes=2**31, **options):
    return DocumentFile(path, DocumentOptions(**options), max_bytes=max_bytes)


def read_path(path, **options):
    file = open_file(path, **options)
    return list(file), file.report


def pairs(documents):
    return [(document.text, document.topics) for document in documents]
