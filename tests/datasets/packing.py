"""Archives for the tests to read."""

import io
import tarfile
import zipfile


def tar_bytes(files, compression=""):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=f"w:{compression}") as archive:
        for name, own in files.items():
            header = tarfile.TarInfo(name)
            header.size = len(own)
            archive.addfile(header, io.BytesIO(own))
    return content.getvalue()


def pack(path, files):
    """Write `files`, bytes by name, as the archive that the suffix names, or else as a folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    elif ".tar" in path.suffixes:
        path.write_bytes(tar_bytes(files, "" if path.suffix == ".tar" else path.suffix[1:]))
    else:
        for name, content in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(content)
    return path
