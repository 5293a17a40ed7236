"""What the tests of readers share."""

import io
import json
import pickle
import tarfile
import zipfile

from newsclf.readers import ReadOptions, join
from newsclf.readers.inputs import partitions
from newsclf.readers.labelled import read_labelled


def read(*inputs, tell=lambda note: None, **options):
    """Each partition is pickled, as it is on its way to a worker."""
    found = partitions(inputs, ReadOptions(**options), tell)
    return join(pickle.loads(pickle.dumps(partition))() for partition in found)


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
