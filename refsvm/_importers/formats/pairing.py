"""A model file with its training data and the user's flags, as an `Imported`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import JOINT, Formulation, OutOfScopeError
from refsvm._importers.formats.model_file import NEVER_GUESSED, SAME_DATA, ModelFile
from refsvm._importers.functions import Functions, as_parts_of
from refsvm._importers.labels import Label, renaming, shown
from refsvm._importers.loaded import Export, Imported, exported, notes_on_outputs
from refsvm._importers.matching import on_rows
from refsvm._io.dataset import Dataset
from refsvm._text import flag
from refsvm._trusted.arithmetic.arrays import Labels
from refsvm._trusted.formulations import HardMargin, Multinomial, Problem, SoftMargin
from refsvm._trusted.kernels.formulas import NOT_MERCER, Sigmoid


def paired(file: ModelFile, data: Dataset, given: Mapping[str, object], tol: float) -> Imported:
    """`given` has the problem's arguments that the user stated, with C=None for a hard margin."""
    try:
        if file.refusal is not None:
            raise file.refusal
        if isinstance(file.kernel, Sigmoid):
            raise OutOfScopeError(NOT_MERCER, "not_mercer")
        file.settle(data, given)
    except OutOfScopeError as error:
        return Imported(problem="this kind of model", obstacle=error.finding)
    formulation, pairing = _formulation(file, given), _Pairing(file, data, given, tol)
    imported = pairing.under(formulation)
    assumed = [note for name, note in file.assumed.items() if name not in given]
    notes = [*pairing.notes, *assumed, *imported.notes]
    if file.export.link is not None:
        notes.append("its probabilities are not judged")
    if file.export.link or file.export.later:
        notes += notes_on_outputs(exported(pairing.functions, file.export), pairing.X)
    rivals = {flags: partial(pairing.under, rival) for flags, rival in file.rivals.items()}
    return replace(imported, notes=tuple(notes), doubt=file.doubt, rivals=rivals)


def _formulation(file: ModelFile, given: Mapping[str, object]) -> Formulation:
    """The file's formulation, unless the user asks for the other of a hard and a soft margin."""
    own = file.formulation
    if file.multiclass and own.kind is not JOINT[file.multiclass].kind:
        title = "Crammer-Singer" if file.multiclass == "cs" else file.multiclass
        raise InputError(f"{file.place}: is no {title} model. Leave --multiclass out.")
    if "C" not in given:
        return own
    if given["C"] is not None:
        return Formulation(SoftMargin) if own.kind is HardMargin else own
    if own.kind not in (HardMargin, SoftMargin) or len(file.labels) > 2:
        raise InputError("--hard needs a model of two classes. Give its C instead.")
    if own.arguments.get("intercept", "free") != "free" or "intercept" in file.assumed:
        raise InputError("--hard needs a model with a free intercept. Give its C instead.")
    return Formulation(HardMargin)


class _Pairing:
    """The data on the model's columns and under its labels, ready for any problem to be stated."""

    def __init__(
        self, file: ModelFile, data: Dataset, given: Mapping[str, object], tol: float
    ) -> None:
        if data.precomputed and not file.is_precomputed:
            raise InputError(
                f"{data.source}: holds a precomputed kernel, and the model has its own."
            )
        self.file, self.data, self.tol = file, data, tol
        self.stated = {name: value for name, value in given.items() if value is not None}
        self.X, self.functions, notes, blur = file.aligned(data)
        self.notes, self.rounding = [*notes], replace(file.export.rounding, blur=blur)
        self.is_regression = all(f.classes is None for f in self.functions.values())
        self.y = self._labels() if file.needs_labels else None

    def under(self, formulation: Formulation) -> Imported:
        """The model with this problem. What the user stated overrules its arguments."""
        arguments = dict(self.stated)
        if formulation.kind is Multinomial and arguments.get("loss") == "logistic":
            del arguments["loss"]
        self._require_usable(formulation, arguments)
        classes, kernel = len(self.file.labels), self.file.kernel
        problem = formulation.problem(self.X, self.y, classes, kernel=kernel, **arguments)
        if all(f.kernel == kernel for f in self.functions.values()):
            return self._imported(problem, as_parts_of(problem, self.functions))
        # gamma="scale" gives each pair of classes its own kernel, where they are trained apart.
        members = {}
        for key, part in problem._singles.items():
            f = self.functions[key]
            members[key] = self._imported(part._with(kernel=f.kernel), {None: f})
        return Imported(problem=f"{problem}, but each part under its own kernel", members=members)

    def _imported(self, problem: Problem, functions: Functions) -> Imported:
        model, notes = on_rows(problem, functions, self.tol, self.rounding)
        cost = 0.0
        if self.file.holds_float32:
            cost = max(self.rounding.cost(f, problem.X) for f in model._functions)
            notes += (f"the file holds float32, which moves f by up to about {cost:.2g}",)
        return Imported(
            problem=problem,
            model=model,
            export=self.file.export,
            notes=notes,
            is_file=True,
            rounding_cost=cost,
        )

    def _require_usable(self, formulation: Formulation, arguments: Mapping[str, object]) -> None:
        stated = {**formulation.arguments, **arguments}
        for name in NEVER_GUESSED:
            if formulation.takes(name) and name not in stated:
                raise InputError(
                    f"Missing option {flag(name)}: a model file does not settle {name}, and refsvm "
                    f"never guesses it. Give the {name} that the model was trained with "
                    f"({self.file.default_of(name, self.X)})."
                )
        if foreign := sorted(name for name in arguments if not formulation.takes(name)):
            task = "a regression model" if self.is_regression else "a classifier"
            task = "a hard margin" if formulation.kind is HardMargin else task
            if not formulation.takes("y"):
                task = "a one-class model"
            elif formulation.takes("nu") or foreign[0] == "nu":
                task += f" that was trained {'with' if formulation.takes('nu') else 'without'} nu"
            raise InputError(f"{flag(foreign[0])} does not go with {task}.")
        if "intercept_scaling" in arguments and stated.get("intercept") != "penalized":
            raise InputError("--intercept-scaling needs --intercept penalized.")

    def _labels(self) -> Labels:
        """The labels or targets as the tool took them."""
        file, data = self.file, self.data
        if data.y is None:
            raise InputError(f"{data.source}: has no labels. {SAME_DATA}")
        if self.is_regression and not file.labels:
            data.require_targets()
            return data.y
        (y, habit), cause = file.classes_as_trained(data.y), ""
        if np.any(y != data.y):
            row = np.argmax(y != data.y)
            given = f"{data.y[row]:g} (line {data.lines[row]})"
            self.notes.append(f"{file.tool} {habit}, so {given} is read as {y[row]:g}")
            cause = f" {self.notes[-1]}. For numeric targets, train a regression model."
        if len(np.unique(y)) == 1:
            raise InputError(f"{data.source}: has only one class, and an SVM needs two.{cause}")
        return self._renamed(y) if file.labels else y

    def _renamed(self, y: Labels) -> Labels:
        """The labels under the model's names for its classes. Class weights are renamed too."""
        model = partial(exported, self.functions, Export(labels=self.file.labels))
        names, note = renaming(y, self.file.labels, lambda: model().predict(self.X))
        self._require_same_classes(y, names)
        if all(label == name for label, name in names.items()):
            return y
        if note:
            self.notes.append(note)
        if isinstance(weights := self.stated.get("class_weight"), Mapping):
            self.stated["class_weight"] = {names.get(key, key): x for key, x in weights.items()}
        return np.array([names.get(x, x) for x in y.tolist()])

    def _require_same_classes(self, y: Labels, names: Mapping[Label, Label]) -> None:
        """A class whose rows all have the weight 0 may be missing from the model."""
        file, data, weight = self.file, self.data, np.asarray(self.stated.get("sample_weight", ()))
        labels, first = np.unique(y, return_index=True)
        may_drop = weight.shape == y.shape and len(file.labels) > 1
        used = set((y[weight != 0] if may_drop else labels).tolist())
        for label, line in zip(labels.tolist(), data.lines[first], strict=True):
            if label in used and label not in names:
                raise InputError(
                    f"{data.source}, line {line}: {file.place} has no class {shown([label])}. Its "
                    f"classes are {shown(sorted(file.labels))}, and the data's labels are "
                    f"{shown(labels.tolist())}. {SAME_DATA}"
                )
        if absent := sorted({*file.labels} - {*names.values()}):
            raise InputError(
                f"{data.source}: no row has the label {shown(absent[:1])}, which {file.place} has. "
                f"{SAME_DATA}"
            )
