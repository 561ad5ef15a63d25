"""The target column: which task it sets, and which rows have a value."""

import numpy as np
import pandas as pd

from ravine.compare.errors import CompareError, listing
from ravine.compare.reading import audit, values
from ravine.compare.reading.audit import Finding
from ravine.compare.reading.layout import cell_text
from ravine.compare.reading.values import FEW

MAX_CLASSES = 100
CURE = "correct it, leave it empty, or use --task classification"
NO_LABEL = r"(?i)|n/?a|<na>|nan|null|\?|#[a-z/0]+[!?]?"


def read_target(
    column: pd.Series, task: str | None, style: values.Style
) -> tuple[pd.Series, list[str], list[Finding]]:
    """The target on the rows that have one, the class names (none for regression) and findings."""
    if task not in (None, "regression", "classification"):
        raise CompareError(f"--task is regression or classification, not {task!r}")
    kind, findings = values.kind_of(column), []
    if kind in ("date", "clock") and task != "classification":
        raise CompareError(f"the target {column.name!r} holds dates or times; make it a number")
    has_named_classes = task == "classification" and len(values.non_numbers(column))
    if (kind == "number" and not has_named_classes) or task == "regression":
        numbers = values.convert(column, "number", style, CURE).dropna()
        if np.isinf(numbers).any():
            raise values.refuse(numbers[np.isinf(numbers)], "is not a finite target")
        n_distinct, whole = numbers.nunique(), (numbers % 1 == 0).all()
        few = n_distinct <= (FEW if whole else 2)
        if task is None and few and n_distinct > 2:
            advice = "If they are amounts, use --task regression."
            findings.append(Finding("task", f"The target's few values are classes. {advice}"))
        if task == "classification" and n_distinct > FEW and not whole:
            raise CompareError(f"the target {column.name!r} holds amounts, not classes")
        if task == "regression" or (task is None and not few and column.dtype != "category"):
            y, classes = numbers, []
        else:
            exact = column[numbers.index] if numbers.abs().max() >= 2**53 else numbers
            codes, found = pd.factorize(exact, sort=True)
            y, classes = pd.Series(codes, numbers.index), [cell_text(v) for v in found]
    else:
        y, classes, findings = text_classes(values.as_text(column))
    if y.nunique() < 2:
        found = "only one value" if len(y) else "no values"
        raise CompareError(f"the target {column.name!r} has {found}: there is nothing to predict")
    if len(classes) > min(MAX_CLASSES, max(FEW, len(y) / 2)):
        raise CompareError(
            f"the target {column.name!r} has {len(classes):,} classes ({listing(classes, 3)}); "
            f"the limit is {MAX_CLASSES}, or half the rows. For amounts, use --task regression"
        )
    if len(y) < len(column):
        message = f"Rows left out for having no target: {len(column) - len(y):,}."
        findings.append(Finding("missing_target", message))
    rare = audit.find_rare_classes(y.to_numpy(), classes) if classes else []
    return y, classes, rare + findings


def text_classes(text: pd.Series) -> tuple[pd.Series, list[str], list[Finding]]:
    """Classes named by their commonest spelling. NA is missing, except among codes like EU."""
    unlabelled = text.str.fullmatch(NO_LABEL)
    others = text[~unlabelled]
    if others.str.fullmatch("[A-Z]{2,4}").all() and not others.isin(["YES", "TRUE"]).any():
        unlabelled &= text != "NA"
    text = text[~unlabelled]
    return values.as_levels(text).cat.codes.astype(int), *audit.spellings(text)
