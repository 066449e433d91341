"""refsvm's own model files, whose JSON is read in `_io/model_json.py`."""

from collections.abc import Mapping
from dataclasses import replace

from refsvm._importers.conventions import JOINT, SVM_TYPES, Formulation, link_of, svm_type_of
from refsvm._importers.formats.model_file import Aligned, ModelFile
from refsvm._importers.formats.text import opens_with
from refsvm._importers.loaded import Functions, with_link
from refsvm._io.dataset import Dataset
from refsvm._io.model_json import SavedModel, parse_model
from refsvm._text import counted
from refsvm._trusted.formulations import Hinge, OneVsRest
from refsvm._trusted.model import Model, MulticlassModel


class OwnFile(ModelFile):
    format, tool, opening = "json", "refsvm", '"{"'
    takes_encoding = has_whole_labels = False

    def read(self, stored: bytes) -> None:
        self.contents = file = parse_model(stored, self.place)
        model, functions = file.model, file.model._functions
        self._first, count = functions[0], counted(len(functions), "function")
        self.description = f"refsvm model, {self._first.kernel}, {count}"
        self.formulation, self.is_precomputed = self._formulation(), self._first.kernel._is_table
        goes_with_any = isinstance(model, Model) and model.centres is None and file.origin is None
        if model.classes is not None and not goes_with_any:
            self.labels = model.classes.tolist()

    @staticmethod
    def recognises(stored: bytes) -> bool:
        return opens_with(stored, rb'\A\s*\{(?![\s\S]{0,200}"svmType"\s*:)')

    def data_hints(self) -> dict[str, object]:
        return super().data_hints() if self.is_precomputed else {"layout": self.contents.layout}

    def expect(self, flags: Mapping[str, object]) -> None:
        """A model that was saved without its problem takes --nu and --multiclass from the user."""
        if self.contents.origin is None and flags.get("nu") is not None:
            self.formulation = self._formulation(has_nu=True)
        is_open = self.contents.origin is None and self.formulation == Formulation(OneVsRest)
        if is_open and flags.get("multiclass"):
            self.formulation = JOINT[str(flags["multiclass"])]
        super().expect(flags)

    def functions(self) -> Functions:
        return self.contents.model._singles

    def saved(self) -> SavedModel:
        model = with_link(self.contents.model, link_of(self._formulation()))
        return replace(self.contents, model=model)

    def aligned(self, data: Dataset) -> Aligned:
        width = self._first.n_features
        return self.widened_to(self.with_columns(data, width, may_be_wider=data.has_indices))

    def _formulation(self, *, has_nu: bool = False) -> Formulation:
        model, origin, first = self.contents.model, self.contents.origin, self._first
        if origin is not None and origin.kind is not Hinge:
            return Formulation(origin.kind, None, origin.arguments)
        row = SVM_TYPES[svm_type_of(model.classes is not None, has_nu)]
        if isinstance(model, MulticlassModel):
            return Formulation(row.multiclass if model._by_pairs and row.multiclass else OneVsRest)
        # A classifier's coefficients sum to 0, and those of a one-class model are all positive.
        is_one_sided = first.centres is not None and (first.coef > 0).all()
        return SVM_TYPES["one_class"] if row == SVM_TYPES["nu_svc"] and is_one_sided else row
