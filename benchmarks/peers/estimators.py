"""For each method that scikit-learn, imbalanced-learn or LightGBM has, their estimator with the nearest settings."""

import numpy as np
from imblearn import combine, ensemble, over_sampling, under_sampling
from imblearn.pipeline import make_pipeline
from lightgbm import LGBMClassifier
from sklearn import feature_selection, multiclass
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

SAMPLERS = {
    "random_under": under_sampling.RandomUnderSampler(),
    "tomek": under_sampling.TomekLinks(),
    "enn": under_sampling.EditedNearestNeighbours(kind_sel="mode"),
    "ncl": under_sampling.NeighbourhoodCleaningRule(),
    "cnn": under_sampling.CondensedNearestNeighbour(),
    "oss": under_sampling.OneSidedSelection(),
    "near_miss": under_sampling.NearMiss(),
    "random_over": over_sampling.RandomOverSampler(),
    "smote": over_sampling.SMOTE(),
    "borderline_smote": over_sampling.BorderlineSMOTE(),
    "adasyn": over_sampling.ADASYN(),
    # It fits its SVM on every row, where Ballast's takes at most 10,000.
    "svm_smote": over_sampling.SVMSMOTE(),
    # At its default threshold it finds no cluster to fill, and fails.
    "kmeans_smote": over_sampling.KMeansSMOTE(cluster_balance_threshold=0.05),
    "smote_tomek": combine.SMOTETomek(),
    "smote_enn": combine.SMOTEENN(),
}
MATCHING_SETTINGS = {
    "ncl": {"own_vote": True},
    "smote_enn": {"vote": "unanimous"},
    "kmeans_smote": {"min_share": 0.05},
    "gradient_boosting": {"trees": 100},
    # A fixed count of epochs, since the epoch at which a network stops by itself is a matter of chance.
    "mlp": {"hidden": [16], "epochs": 30},
    "smote_bagging": {"members": 10},
    "over_bagging": {"members": 10},
    "stacking": {"folds": 2},
    "smoteboost": {"members": 10},
    "wrapper": {"budget": 60},
}
"""Ballast's, where they differ from its defaults: to match the peer here, or to keep the run short."""


def _information_gains(values, labels):
    ranges = KBinsDiscretizer(10, encode="ordinal").fit_transform(values)
    return feature_selection.mutual_info_classif(ranges, labels, discrete_features=True)


def estimators(values, level_counts):
    """By method. Trees take a category's codes, and blanks where they can; the others get what they need."""
    categorical, blanks = np.array(level_counts) > 0, bool(np.isnan(values).any())
    filling = [SimpleImputer()] * blanks

    def filled(*steps):
        return make_pipeline(*filling, *steps)

    def scaled(*steps, scaler=None):
        scaler, indicators = scaler or StandardScaler(), OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        both = make_column_transformer((scaler, ~categorical), (indicators, categorical))
        return filled(both if categorical.any() else scaler, *steps)

    def in_ranges(strategy):
        return filled(KBinsDiscretizer(10, encode="ordinal", strategy=strategy), GaussianNB())

    tree, shallow = DecisionTreeClassifier(), DecisionTreeClassifier(max_depth=3)
    logistic, network = LogisticRegression(max_iter=1000), MLPClassifier([16], "logistic", max_iter=30)
    booster = LGBMClassifier(learning_rate=0.05, reg_lambda=1, colsample_bytree=0.8, n_jobs=1, verbosity=-1)
    members = [("boosting", booster), ("forest", RandomForestClassifier()), ("line", scaled(logistic))]
    best_ten = feature_selection.SelectKBest(_information_gains, k=min(10, len(categorical)))
    return {name: scaled(sampler, GaussianNB()) for name, sampler in SAMPLERS.items()} | {
        "cart": tree,
        "c45": DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2),
        "random_forest": RandomForestClassifier(),
        "extra_trees": ExtraTreesClassifier(),
        "gradient_boosting": booster,
        "logistic": scaled(logistic),
        "naive_bayes": filled(GaussianNB()),
        "knn": scaled(KNeighborsClassifier()),
        "svm": scaled(SVC(gamma=1 / len(categorical))),
        "linear svm": scaled(LinearSVC()),
        "mlp": scaled(network.set_params(learning_rate_init=0.02), scaler=MinMaxScaler((-1, 1))),
        "bagging": BaggingClassifier(n_estimators=40),
        "bagging of random_under": ensemble.BalancedBaggingClassifier(n_estimators=40),
        "bagging of smote": filled(ensemble.BalancedBaggingClassifier(sampler=over_sampling.SMOTE())),
        "under_bagging": ensemble.BalancedBaggingClassifier(n_estimators=40),
        "over_bagging": ensemble.BalancedBaggingClassifier(sampler=over_sampling.RandomOverSampler()),
        "smote_bagging": filled(ensemble.BalancedBaggingClassifier(sampler=over_sampling.SMOTE())),
        "balanced_random_forest": ensemble.BalancedRandomForestClassifier(),
        "adaboost": filled(AdaBoostClassifier(shallow)),
        "easy_ensemble": filled(
            ensemble.EasyEnsembleClassifier(estimator=AdaBoostClassifier(shallow, n_estimators=10))
        ),
        # It stops at its first member that is no better than chance, often the second, so it may do far less work.
        "rusboost": filled(ensemble.RUSBoostClassifier(tree, n_estimators=40)),
        "voting": VotingClassifier(members, voting="soft"),
        "stacking": StackingClassifier(members, cv=2),
        "ovo": multiclass.OneVsOneClassifier(tree),
        "ova": multiclass.OneVsRestClassifier(tree),
        "ecoc": multiclass.OutputCodeClassifier(tree, code_size=3.4),
        "filter": filled(best_ten, GaussianNB()),
        "equal_width": in_ranges("uniform"),
        "equal_frequency": in_ranges("quantile"),
    }
