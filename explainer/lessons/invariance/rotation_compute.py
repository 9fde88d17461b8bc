"""Trees refitted to a linear class boundary as it is rotated, standardized, and rotated back by PCA."""

from dataclasses import dataclass, replace

import numpy as np
lazy from sklearn.decomposition import PCA
lazy from sklearn.preprocessing import StandardScaler

from explainer.datasets import Dataset, Feature
from explainer.lessons.invariance.compute import FittedTree
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams

ROTATION_COUNT = 3
SYNTHETIC_CLASS_NAMES = ("below the line", "above the line")
_MAX_SYNTHETIC_CLASS_OFFSET = 7


@dataclass(frozen=True, eq=False)
class Rotation:
    degrees: int  # counterclockwise, from the horizontal boundary
    previous: FittedTree  # at the previous angle
    refitted: FittedTree

    @property
    def misclassified_count(self) -> int:
        """The rotated rows that the previous tree misclassifies."""
        return self.previous.count_misclassified_rows(self.refitted.dataset)


@dataclass(frozen=True, eq=False)
class RotationExperiment:
    """All trees but `real_target` are fitted without limits, to a synthetic target."""

    horizontal: FittedTree  # the boundary is parallel to the x axis
    rotations: tuple[Rotation, ...]
    standardized: FittedTree  # after the last rotation
    projected: FittedTree  # after standardization and PCA
    explained_variance_ratio: float  # of the first component of `projected`
    real_target: FittedTree  # the dataset's own target, on the principal components of the original features

    @property
    def rotated(self) -> FittedTree:
        return self.rotations[-1].refitted

    @property
    def synthetic_fits(self) -> list[FittedTree]:
        rotated_fits = [rotation.refitted for rotation in self.rotations]
        return [self.horizontal, *rotated_fits, self.standardized, self.projected]

    def compute_boundary(self, dataset: Dataset, point_count: int) -> np.ndarray:
        """Return (point_count, 2) points on the class boundary, in the features of a synthetic `dataset`."""
        X = self.horizontal.dataset.X.astype(float)
        # Each dataset is an affine image of the horizontal one, so least squares recovers the map.
        affine_map = np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), dataset.X, rcond=None)[0]
        x = np.linspace(X[:, 0].min(), X[:, 0].max(), point_count)
        y = np.full_like(x, self.horizontal.tree.threshold[0])
        return np.column_stack([x, y, np.ones_like(x)]) @ affine_map


def run_rotation_experiment(
    dataset: Dataset, angle: int, tree_params: TreeParams, random_state: int
) -> RotationExperiment:
    """Rotate the two features of `dataset` to `angle` degrees, in ROTATION_COUNT equal increments."""

    def fit_unlimited_tree(synthetic: Dataset) -> FittedTree:
        return FittedTree.from_dataset(synthetic, TreeParams(), random_state)

    components, _ = _project_onto_components(_standardize_features(dataset))
    horizontal = fit_unlimited_tree(_create_synthetic_target(components))
    rotations = []
    previous = horizontal
    for number in range(1, ROTATION_COUNT + 1):
        degrees = round(angle * number / ROTATION_COUNT)
        refitted = fit_unlimited_tree(_rotate_features(horizontal.dataset, degrees))
        rotations.append(Rotation(degrees, previous, refitted))
        previous = refitted
    standardized = _standardize_features(previous.dataset)
    projected, explained_variance_ratio = _project_onto_components(standardized)
    return RotationExperiment(
        horizontal=horizontal,
        rotations=tuple(rotations),
        standardized=fit_unlimited_tree(standardized),
        projected=fit_unlimited_tree(projected),
        explained_variance_ratio=explained_variance_ratio,
        real_target=FittedTree.from_dataset(components, tree_params, random_state),
    )


def _standardize_features(dataset: Dataset) -> Dataset:
    X = StandardScaler().fit_transform(dataset.X.astype(float))
    return dataset.with_features(X, tuple(Feature(f"scaled {feature.name}") for feature in dataset.features))


def _project_onto_components(dataset: Dataset) -> tuple[Dataset, float]:
    """Return the rows on their principal components, and the first one's explained variance ratio."""
    X = dataset.X.astype(float)
    pca = PCA(svd_solver="full").fit(X)
    # The signs of components are arbitrary. These give a rotation of at most 90°, and no reflection.
    axes = pca.components_ * np.where(pca.components_[0, 0] < 0, -1, 1)
    axes[1] *= np.sign(np.linalg.det(axes))
    projected = dataset.with_features((X - pca.mean_) @ axes.T, (Feature("PC1"), Feature("PC2")))
    return projected, float(pca.explained_variance_ratio_[0])


def _create_synthetic_target(dataset: Dataset) -> Dataset:
    """Replace the target by whether the second feature exceeds a threshold near its median."""
    values = dataset.X[:, 1]
    distinct_values = np.unique(values.round(4))
    midpoints = (distinct_values[1:] + distinct_values[:-1]) / 2
    threshold = midpoints[np.abs(midpoints - np.median(values)).argmin()]
    # The synthetic class indices follow those of the real classes, so that their colors differ.
    class_offset = min(max(2, dataset.task.class_count), _MAX_SYNTHETIC_CLASS_OFFSET)
    class_names = ("",) * class_offset + SYNTHETIC_CLASS_NAMES
    y = class_offset + (values > threshold).astype(float)
    return replace(
        dataset,
        training_data=TrainingData(dataset.training_data.indexed_features, y, np.array(class_names)),
        features=(Feature("x"), Feature("y")),
        target_name="side",
        class_names=class_names,
    )


def _rotate_features(dataset: Dataset, degrees: float) -> Dataset:
    cos = np.cos(np.radians(degrees))
    sin = np.sin(np.radians(degrees))
    return dataset.with_features(dataset.X @ np.array([[cos, sin], [-sin, cos]]), dataset.features)
