"""scikit-learn compatible estimators. They are imported on first use, because scikit-learn loads slowly."""

lazy from explainer.models.adaboost import AdaBoostClassifier
lazy from explainer.models.boosting import GradientBoostingClassifier, GradientBoostingRegressor
lazy from explainer.models.forest import RandomForestClassifier, RandomForestRegressor
lazy from explainer.models.newton_boosting import NewtonBoostingClassifier, NewtonBoostingRegressor
lazy from explainer.models.tree import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = [
    "AdaBoostClassifier",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "NewtonBoostingClassifier",
    "NewtonBoostingRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]
