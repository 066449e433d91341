"""refsvm's own model files, whose JSON is read in `_io/model_json.py`."""

from collections.abc import Mapping
from dataclasses import replace

from refsvm._importers.conventions import JOINT, SVM_TYPES, Formulation, usual_svm
from refsvm._importers.formats.model_file import Aligned, ModelFile
from refsvm._importers.functions import Functions
from refsvm._importers.loaded import Export, with_link
from refsvm._io.dataset import Dataset
from refsvm._io.model_json import SavedModel, parse_model
from refsvm._text import counted
from refsvm._trusted.formulations import Hinge, OneVsRest
from refsvm._trusted.model import Model


class OwnFile(ModelFile):
    format, tool, opening = "json", "refsvm", '"{"'
    signature = rb'\A\s*\{(?![\s\S]*"(svmType|opencv_ml_svm)"\s*:)'
    """Any JSON object is taken for refsvm's, unless it has one of OpenCV's keys."""
    takes_encoding = has_whole_labels = False

    def read(self, stored: bytes) -> None:
        self.contents = file = parse_model(stored, self.place)
        model, count = file.model, counted(len(file.model._functions), "function")
        self._first, self.kernel = model._functions[0], model._functions[0].kernel
        self.description = f"refsvm model, {self.kernel}, {count}"
        goes_with_any = isinstance(model, Model) and model.centres is None and file.origin is None
        if model.classes is not None and not goes_with_any:
            self.export = Export(labels=model.classes.tolist())
        self.expect({})

    def data_hints(self) -> dict[str, object]:
        return super().data_hints() if self.is_precomputed else {"layout": self.contents.layout}

    def expect(self, flags: Mapping[str, object]) -> None:
        """A model that was saved without its problem takes --nu and --multiclass from the user."""
        super().expect(flags)
        model, origin = self.contents.model, self.contents.origin
        has_nu = origin is None and flags.get("nu") is not None
        usual = usual_svm(model.classes is not None, has_nu)
        if origin is not None and origin.kind is not Hinge:
            self.formulation = Formulation(origin.kind, None, origin.arguments)
        elif isinstance(model, Model):
            # A classifier's coefficients sum to 0, and those of a one-class model are all positive.
            is_one_sided = model.centres is not None and (model.coef > 0).all()
            is_one_class = is_one_sided and usual == SVM_TYPES["nu_svc"]
            self.formulation = SVM_TYPES["one_class"] if is_one_class else usual
        elif model._by_pairs:
            self.formulation = Formulation(usual.multiclass or usual.kind)
        else:
            self.formulation = JOINT[self.multiclass] if self.multiclass else Formulation(OneVsRest)

    def functions(self) -> Functions:
        return self.contents.model._singles

    def saved(self) -> SavedModel:
        return replace(self.contents, model=with_link(self.contents.model, self.formulation.link))

    def aligned(self, data: Dataset) -> Aligned:
        width = self._first.n_features
        return self.widened_to(self.with_columns(data, width, may_be_wider=data.has_indices))
