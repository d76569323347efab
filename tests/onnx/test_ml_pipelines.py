"""Models from scikit-learn, LightGBM and XGBoost agree with onnxruntime."""

import lightgbm
import numpy as np
import onnxmltools
import pytest
import xgboost
import zoo
from graphs import agree_on
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import ensemble, impute, linear_model, neural_network, preprocessing, svm, tree
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

UNSEEN = zoo.table(300, seed=1)[0]
ANIMALS = np.array(["cat", "dog", "émeu"])
FEW = {"n_estimators": 12, "random_state": 0}

CLASSIFIERS = [
    linear_model.LogisticRegression(),
    linear_model.RidgeClassifier(),
    svm.LinearSVC(),
    svm.SVC(),
    svm.SVC(probability=True, random_state=0),
    svm.SVC(kernel="poly", coef0=1),
    svm.NuSVC(kernel="sigmoid"),
    tree.DecisionTreeClassifier(random_state=0),
    ensemble.RandomForestClassifier(**FEW),
    ensemble.ExtraTreesClassifier(max_depth=5, **FEW),
    ensemble.GradientBoostingClassifier(**FEW),
    ensemble.AdaBoostClassifier(**FEW),
    neural_network.MLPClassifier((20, 9), max_iter=20, random_state=0),
    make_pipeline(preprocessing.StandardScaler(), preprocessing.Normalizer(), svm.SVC()),
]
REGRESSORS = [
    linear_model.LinearRegression(),
    svm.SVR(),
    svm.SVR(kernel="linear", C=0.05),
    svm.OneClassSVM(),
    ensemble.RandomForestRegressor(**FEW),
    ensemble.GradientBoostingRegressor(**FEW),
    neural_network.MLPRegressor(
        hidden_layer_sizes=[9], activation="tanh", max_iter=20, random_state=0
    ),
    make_pipeline(preprocessing.MinMaxScaler(), preprocessing.Binarizer(threshold=0.5), svm.SVR()),
]


def agree_on_rows(model, x):
    """One row and a few take other paths than a batch does."""
    agree_on(model, {"x": x}, {"x": x[:1]}, {"x": x[1:6]})


def with_gaps(x):
    return np.where(np.random.default_rng(0).random(x.shape) < 0.1, np.float32("nan"), x)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=lambda e: type(e).__name__)
def test_sklearn_classifier(estimator, classes):
    x, y, _ = zoo.table(200, classes)
    agree_on_rows(zoo.from_sklearn(clone(estimator), x, y * 3 + 1), UNSEEN)


@pytest.mark.parametrize("estimator", REGRESSORS, ids=lambda e: type(e).__name__)
def test_sklearn_regressor(estimator):
    x, _, y = zoo.table(200)
    agree_on_rows(zoo.from_sklearn(clone(estimator), x, y), UNSEEN)


@pytest.mark.parametrize("index", [0, 4, 8, 12])
def test_string_labels_and_imputing(index):
    x, y, _ = zoo.table(200)
    pipeline = make_pipeline(impute.SimpleImputer(), clone(CLASSIFIERS[index]))
    agree_on_rows(zoo.from_sklearn(pipeline, with_gaps(x), ANIMALS[y]), with_gaps(UNSEEN))


@pytest.mark.parametrize("strings", [False, True])
def test_one_hot_columns(strings):
    def categories(x):
        numbers = np.digitize(x[:, :3], [-0.5, 0.5])
        return ANIMALS[numbers].astype(object) if strings else numbers

    x, y, _ = zoo.table(200)
    columns = make_column_transformer(
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), [0, 2]),
        (preprocessing.OneHotEncoder(drop="first"), [1]),
    )
    pipeline = make_pipeline(columns, linear_model.LogisticRegression())
    agree_on_rows(zoo.from_sklearn(pipeline, categories(x), y), categories(UNSEEN))


INPUT = [("x", FloatTensorType([None, zoo.FEATURES]))]


def without_fixed_batch(model):
    """The LightGBM converter declares one label, whatever the batch."""
    for output in model.graph.output:
        if output.type.HasField("tensor_type"):
            output.type.tensor_type.ClearField("shape")
    return model


@pytest.mark.parametrize("classes", [None, 2, 3])
def test_lightgbm_with_gaps_and_categories(classes):
    def prepared(x):
        return np.column_stack([np.floor(abs(x[:, 0]) * 4), with_gaps(x[:, 1:])])

    x, labels, values = zoo.table(600, classes or 3)
    kind = lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor
    booster = kind(n_jobs=1, verbose=-1, min_data_per_group=5, **FEW)
    booster.fit(prepared(x), labels if classes else values, categorical_feature=[0])
    model = onnxmltools.convert_lightgbm(booster, initial_types=INPUT)
    agree_on_rows(without_fixed_batch(model), prepared(UNSEEN))


@pytest.mark.parametrize("classes", [None, 2, 3])
def test_xgboost_with_gaps(classes):
    x, labels, values = zoo.table(300, classes or 3)
    booster = (xgboost.XGBClassifier if classes else xgboost.XGBRegressor)(n_jobs=1, **FEW)
    booster.fit(with_gaps(x), labels if classes else values)
    model = onnxmltools.convert_xgboost(booster, initial_types=INPUT)
    agree_on_rows(model, with_gaps(UNSEEN))
    agree_on_rows(model, UNSEEN)
