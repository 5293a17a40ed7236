"""What the tests of readers share."""

import io
import json
import pickle
import tarfile
import zipfile
from types import SimpleNamespace

from newsclf.core.notes import collected, redirected
from newsclf.readers import ReadOptions, join
from newsclf.readers import labelled as labelled_readers
from newsclf.readers.inputs import partitions


def read(*inputs, tell=lambda note: None, **options):
    """Each partition is pickled, as it is on its way to a worker."""
    with redirected(tell):
        found = partitions(inputs, ReadOptions(**options))
        return join(pickle.loads(pickle.dumps(partition))() for partition in found)


def read_labelled(inputs, options):
    """Give the `documents`, and the `notes` that reading made."""
    with collected() as notes:
        return SimpleNamespace(documents=labelled_readers.read_labelled(inputs, options), notes=notes)


def labelled(*inputs, **options):
    return read_labelled(inputs, ReadOptions(**options)).documents


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(members, compression="gz"):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in members.items():
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()
