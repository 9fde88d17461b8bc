"""The prose for an imported boosted model. It claims only what the model records or the rows confirm."""

import numpy as np

from explainer.adapters.model_with_data import ModelWithData
from explainer.adapters.verification import has_reconstructible_gradients
from explainer.animation.timeline import StepText
from explainer.formatting.numbers import format_fixed
from explainer.formatting.split_conditions import format_node_condition
from explainer.lessons.boosting.captions import (
    BoostingCaptions,
    RoundText,
    describe_loss_change,
    describe_root_split,
)
from explainer.lessons.boosting.compute import BoostingRound, BoostingRun
from explainer.lessons.explain.captions import describe_unconfirmed_residuals
from explainer.text import format_count


class ImportedBoostingCaptions:
    """Implements `RoundCaptions`."""

    def __init__(self, imported: ModelWithData, run: BoostingRun) -> None:
        self.imported = imported
        self.run = run
        self._lesson_captions = BoostingCaptions(run)
        self.formulas = self._lesson_captions.formulas
        self.residual_axis_title = "residual" if imported.has_residuals else "amount added"

    def describe_start(self) -> StepText:
        run, decimals = self.run, self.formulas.decimals
        meaning = {
            "identity": "its prediction",
            "log": "the logarithm of its prediction",
            "logistic": f"the log-odds of “{run.output_name}”: ln(p / (1 − p)), where p is its probability",
            "softmax": f"the score of “{run.output_name}”, which softmax turns into a probability p",
        }[run.model.link]
        caption = f"The model adds its trees up into F, {meaning}. {self._describe_evidence()}"
        intercept = run.model.intercept[run.output_index]
        if run.base_margin is None:
            start = format_fixed(intercept, decimals)
            return StepText(f"Every row starts at F₀ = {start}", caption, f"F₀  =  {start}")
        starts = intercept + run.base_margin[:, run.output_index]
        low, high = format_fixed(starts.min(), decimals), format_fixed(starts.max(), decimals)
        return StepText(
            "Each row starts at its own base_margin", caption, f"F₀  =  base_margin, from {low} to {high}"
        )

    def describe_residuals(self, round_: BoostingRound) -> RoundText:
        definition = "the true value less F"
        if self.run.is_classifier:
            definition = f"y (1 for “{self.run.output_name}”, else 0) less p"
        sentences = self._describe_skipped_rounds(round_.number)
        sentences.append(f"A residual, reconstructed here, is what is still wrong: {definition}.")
        if self.imported.training_weights is None:
            sentences.append("The next tree was fitted to these: they reproduce its leaves.")
        else:
            sentences.append(
                "The next tree was fitted to these, with the rows' weights: they reproduce its leaves."
            )
        return self._lesson_captions.describe_residuals(round_)._replace(caption=" ".join(sentences))

    def describe_fit(self, round_: BoostingRound) -> RoundText:
        dataset, tree = self.run.dataset, round_.tree
        sentences = [] if self.imported.has_residuals else self._describe_skipped_rounds(round_.number)
        if len(tree) > 1:
            sentences.append(
                describe_root_split(format_node_condition(dataset, tree, 0, np.arange(len(dataset))))
            )
        sentences.append(
            "Each leaf holds the amount that is really added to F, with the learning rate included."
        )
        if self.run.output_count > 1:
            sentences.append(f"Each of the other {self.run.output_count - 1} classes gets a tree too.")
        return RoundText(
            f"Round {round_.number}: a tree with {format_count(len(tree.leaves), 'leaf')}",
            " ".join(sentences),
            self.formulas.build_leaf_value_formula(round_),
        )

    def describe_update(self, round_: BoostingRound) -> RoundText:
        change = self.formulas.compare_losses(round_.number)
        loss_sentence = describe_loss_change(f"On these rows the {self.run.dataset.task.loss_name}", change)
        return RoundText(
            f"Round {round_.number} of {len(self.run.losses) - 1}: add the tree",
            f"Every row's F moves by its leaf's value. {loss_sentence}",
            self.formulas.build_update_formula(round_, shows_rate=False),
        )

    def format_residual_heading(self, round_: BoostingRound, *, has_tree: bool, is_by_size: bool) -> str:
        if not self.imported.has_residuals:
            return f"What tree {round_.number} adds"
        if has_tree and not (is_by_size or self.run.is_classifier):
            return "Residuals, and what each leaf adds"
        return self._lesson_captions.format_residual_heading(round_, has_tree=has_tree, is_by_size=is_by_size)

    def _describe_evidence(self) -> str:
        """Return why no residuals are shown, or else the initial loss."""
        model = self.imported.imported_model
        if not model.is_sequential:
            return "Its trees were not each fitted to what all those before left, so no residuals are shown."
        if not has_reconstructible_gradients(model):
            return f"Gradients of its loss, {model.loss}, are not reconstructed, so no residuals are shown."
        if not self.imported.has_residuals:
            return describe_unconfirmed_residuals(self.imported)
        loss = self.formulas.format_initial_loss()
        if self.run.is_classifier:
            return f"On these rows the log loss, which punishes a low p for the true class, starts at {loss}."
        return f"On these rows the mean squared error starts at {loss}."

    def _describe_skipped_rounds(self, number: int) -> list[str]:
        previous_number = max(
            (round_.number for round_ in self.run.rounds if round_.number < number), default=0
        )
        if previous_number == number - 1:
            return []
        if previous_number == number - 2:
            return [f"Round {number - 1} is added without being shown."]
        return [f"Rounds {previous_number + 1} to {number - 1} are added without being shown."]
