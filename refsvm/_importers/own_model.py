"""One of refsvm's own model files, as a model of a data file."""

from collections.abc import Mapping
from typing import Any

from refsvm._errors import InputError
from refsvm._importers.conventions import Formulation
from refsvm._importers.pairing import SAME_DATA, Aligned, ModelFile, require_points
from refsvm._io.dataset import Dataset
from refsvm._io.matrices import widened
from refsvm._io.model_json import SavedModel, functions_of, parse_model, widened_model
from refsvm._io.model_text import opens_with
from refsvm._text import counted
from refsvm._trusted.formulations import (
    CrammerSinger,
    Hinge,
    NuOneVsOne,
    NuRegression,
    NuSoftMargin,
    OneClass,
    OneVsOne,
    OneVsRest,
    Regression,
    SoftMargin,
)
from refsvm._trusted.model import Model, MulticlassModel


class OwnFile(ModelFile):
    format, tool, opening = "json", "refsvm", '"{"'
    takes_encoding = has_whole_labels = False

    def __init__(self, stored: bytes, place: str) -> None:
        super().__init__(stored, place)
        self.contents = file = parse_model(stored, place)
        model, functions = file.model, functions_of(file.model)
        self._first, count = functions[0], counted(len(functions), "function")
        self.description = f"refsvm model, {self._first.kernel}, {count}"
        self.formulation = self._formulation()
        goes_with_any = isinstance(model, Model) and model.centres is None and file.origin is None
        if model.classes is not None and not goes_with_any:
            self.labels = model.classes.tolist()

    @staticmethod
    def recognises(stored: bytes) -> bool:
        return opens_with(stored, rb'\A\s*\{(?!\s*"opencv_)')

    def data_hints(self) -> dict[str, Any]:
        is_table = self._first.kernel._is_table
        return {"precomputed": True} if is_table else {"layout": self.contents.layout}

    def expect_nu(self) -> None:
        model, first = self.contents.model, self._first
        if self.contents.origin is not None:
            return
        if isinstance(model, MulticlassModel):
            self.formulation = Formulation(NuOneVsOne) if model._by_pairs else self.formulation
        elif model.classes is None:
            self.formulation = Formulation(NuRegression)
        else:
            # A classifier's coefficients sum to 0.
            is_one_sided = first.centres is not None and (first.coef > 0).all()
            self.formulation = Formulation(OneClass if is_one_sided else NuSoftMargin)

    def expect_joint(self) -> None:
        if self.contents.origin is None and self.formulation == Formulation(OneVsRest):
            self.formulation = Formulation(CrammerSinger)
        super().expect_joint()

    def functions(self) -> Mapping[Any, Model]:
        model = self.contents.model
        return model.parts if isinstance(model, MulticlassModel) else {None: model}

    def saved(self) -> SavedModel:
        return self.contents

    def aligned(self, data: Dataset) -> Aligned:
        ours, theirs = data.X.shape[1], self._first.n_features
        if not self._first.kernel._is_table:
            require_points(data)
        if ours != theirs and (data.precomputed or data.format != "svmlight"):
            raise InputError(
                f"{self.place}: is for {counted(theirs, 'column')}, and {data.source} has "
                f"{ours:,}. {SAME_DATA}"
            )
        width = max(ours, theirs)
        functions = {key: widened_model(part, width) for key, part in self.functions().items()}
        return Aligned(widened(data.X, width), functions)

    def _formulation(self) -> Formulation:
        model, origin = self.contents.model, self.contents.origin
        if origin is not None and origin.kind is not Hinge:
            return Formulation(origin.kind, None, origin.arguments)
        if isinstance(model, MulticlassModel):
            return Formulation(OneVsOne if model._by_pairs else OneVsRest)
        return Formulation(Regression if model.classes is None else SoftMargin)
