"""Files, folders, tables and mail become Documents. Nothing here knows of models."""

from newsclf.sources.inputs import parcels
from newsclf.sources.labelled import Labelled, labelled_parcels, read_labelled
from newsclf.sources.options import ReadOptions
from newsclf.sources.parcel import Parcel, join

__all__ = ["Labelled", "Parcel", "ReadOptions", "join", "labelled_parcels", "parcels", "read_labelled"]
