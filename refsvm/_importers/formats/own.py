"""refsvm's own model files, whose JSON is read in `_io/model_json.py`."""

from collections.abc import Mapping
from dataclasses import replace

from refsvm._errors import InputError
from refsvm._importers.conventions import JOINT, Formulation, link_of
from refsvm._importers.formats.model_file import SAME_DATA, Aligned, ModelFile, require_points
from refsvm._importers.formats.text import opens_with
from refsvm._importers.loaded import Export, Functions, exported
from refsvm._io.dataset import Dataset
from refsvm._io.matrices import widened
from refsvm._io.model_json import SavedModel, parse_model, widened_model
from refsvm._text import counted
from refsvm._trusted.formulations import (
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

    def read(self, stored: bytes) -> None:
        self.contents = file = parse_model(stored, self.place)
        model, functions = file.model, file.model._functions
        self._first, count = functions[0], counted(len(functions), "function")
        self.description = f"refsvm model, {self._first.kernel}, {count}"
        self.formulation = self._formulation()
        goes_with_any = isinstance(model, Model) and model.centres is None and file.origin is None
        if model.classes is not None and not goes_with_any:
            self.labels = model.classes.tolist()

    @staticmethod
    def recognises(stored: bytes) -> bool:
        return opens_with(stored, rb'\A\s*\{(?![\s\S]{0,200}"svmType"\s*:)')

    def data_hints(self) -> dict[str, object]:
        is_table = self._first.kernel._is_table
        return {"precomputed": True} if is_table else {"layout": self.contents.layout}

    def expect(self, flags: Mapping[str, object]) -> None:
        """A model that was saved without its problem does not show these two choices."""
        if self.contents.origin is None and flags.get("nu") is not None:
            self.formulation = self._nu_formulation()
        is_open = self.contents.origin is None and self.formulation == Formulation(OneVsRest)
        if is_open and flags.get("multiclass"):
            self.formulation = JOINT[str(flags["multiclass"])]
        super().expect(flags)

    def functions(self) -> Functions:
        model = self.contents.model
        return model.parts if isinstance(model, MulticlassModel) else {None: model}

    def saved(self) -> SavedModel:
        link = link_of(self._formulation())
        if link is None:
            return self.contents
        model = exported(self.functions(), Export(labels=self.labels, link=link))
        return replace(self.contents, model=model)

    def aligned(self, data: Dataset) -> Aligned:
        ours, theirs = data.X.shape[1], self._first.n_features
        if not self._first.kernel._is_table:
            require_points(data)
            data.require_known_columns(theirs)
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

    def _nu_formulation(self) -> Formulation:
        model, first = self.contents.model, self._first
        if isinstance(model, MulticlassModel):
            return Formulation(NuOneVsOne if model._by_pairs else OneVsRest)
        if model.classes is None:
            return Formulation(NuRegression)
        # A classifier's coefficients sum to 0.
        is_one_sided = first.centres is not None and (first.coef > 0).all()
        return Formulation(OneClass if is_one_sided else NuSoftMargin)
