"""Which columns of a table of numbers are learnt from or scored, and which is the label."""

from newsclf.core.errors import NewsclfError, option
from newsclf.readers.request import Request
from newsclf.readers.tables.cells import ColumnSample
from newsclf.readers.tables.columns import LABELS, column_names, match_names, plain_name


def number_columns(
    request: Request, names: list[str], columns: list[ColumnSample], label: int | None
) -> tuple[list[int], int | None]:
    width, labelled = request.options.numeric_width, request.file.has_labels
    if width is None and not labelled:
        raise NewsclfError(
            f"found no column of text among {column_names(range(len(names)), names)}; "
            f"name one with {option('text_column')}"
        )
    if request.options.numeric_names and any(names):
        return _by_name(request, names, label)
    # An empty column without a name is a trailing separator, unless the model needs it.
    used = [i for i, column in enumerate(columns) if names[i] or column.values]
    if width is not None and len(used) < width + labelled:
        used = list(range(len(names)))
    has_row_names = any(names) and not names[0] and len(columns[0].counts) == len(columns[0].values)
    if has_row_names and len(used) != width:
        used = [i for i in used if i]  # As R and pandas write them.
    if used and label is None and (labelled or len(used) - 1 == width):
        usual = used[min(request.options.numeric_label[0], len(used) - 1)]
        label = next((i for i in used if plain_name(names[i]) in LABELS), usual)
    features = [i for i in used if i != label]
    if width is not None and len(features) != width:
        need = "and a label" if labelled else "with or without a label"
        raise NewsclfError(f"has {len(used)} columns, but the model takes {width}, {need}")
    if not features:
        raise NewsclfError(
            f"found no column to learn from beside the label; name the text with {option('text_column')}"
        )
    return features, label


def _by_name(request: Request, names: list[str], label: int | None) -> tuple[list[int], int | None]:
    """A model's own columns in the model's order, wherever they stand among the table's."""
    options = request.options
    features = match_names(options.numeric_names, names)
    if request.file.has_labels and label is None:
        others = [i for i, name in enumerate(names) if name and i not in features]
        usual = options.numeric_label[1].casefold(), *LABELS
        known = [i for name in usual for i in others if names[i].casefold() == name]
        if not known and len(others) != 1:
            raise NewsclfError(
                f"has no column {options.numeric_label[1]!r}; name the label with {option('label_column')}"
            )
        label = (known or others)[0]
    return features, label
