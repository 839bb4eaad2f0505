"""The leakage rules, on notebooks with a leak and on their corrected counterparts."""

import time

import pytest

from eli5_jupyter.analysis.engine import Analysis
from eli5_jupyter.analysis.leakage import find_leaks
from eli5_jupyter.analysis.rule import get_rules
from eli5_jupyter.analysis.syntax import SourceUnit
from eli5_jupyter.notebook.model import Cell
from eli5_jupyter.notebook.selection import Selection

SETUP = """\
import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score
from sklearn.model_selection import *
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
df = pd.read_csv("data.csv")
model, scaler = RandomForestClassifier(), StandardScaler()"""
XY = "X, y = df.drop(columns='label'), df['label']\n"
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y)\n"
FIT = "model.fit(X_train, y_train)\n"
SCORE = "accuracy_score(y_test, model.predict(X_test))\n"
EVALUATE = SPLIT + FIT + SCORE
SCALE = "X = scaler.fit_transform(X)\n"
SCALE_PARTS = "X_train = scaler.fit_transform(X_train)\nX_test = scaler.transform(X_test)\n"
FIT_TABLES = "model.fit(train[['age']], train.label)\nmodel.score(test[['age']], test.label)\n"
FILL = "df['age'] = df['age'].fillna(df['age'].median())\n"
FOLDS = """\
for first, second in KFold(5).split(X):
    X_train, X_test, y_train, y_test = X[first], X[second], y[first], y[second]
"""
WINDOWS = """\
def build_windows(series):
    windows, targets = [], []
    for index in range(60, len(series)):
        windows.append(series[index - 60 : index, 0])
        targets.append(series[index, 0])
    return np.array(windows), np.array(targets)
"""
CUSTOM_SCALER = """\
class Standardizer(TransformerMixin):
    def fit(self, X):
        self.center = X.mean()
        return self
    def transform(self, X):
        return X - self.center
scaler = Standardizer()
"""

LEAKING_SOURCES = {
    "preprocessing": {
        "scaler": XY + SCALE + EVALUATE,
        "scaling function": XY + "X = preprocessing.scale(X)\n" + EVALUATE,
        "old imputer": XY + "X = preprocessing.Imputer().fit(X).transform(X)\n" + EVALUATE,
        "transformer pipeline": XY
        + "X = make_pipeline(SimpleImputer(), scaler).fit_transform(X)\n"
        + EVALUATE,
        "fit after the split": XY
        + SPLIT
        + "scaler.fit(X)\nX_train = scaler.transform(X_train)\n"
        + FIT
        + SCORE,
        "in place": "df.age.fillna(df.age.mean(), inplace=True)\n" + XY + EVALUATE,
        "masked assignment": "df.loc[df.age.isna(), 'age'] = df.age.mode()[0]\n" + XY + EVALUATE,
        "column loop": "for name in df.columns:\n    df[name] /= df[name].max()\n" + XY + EVALUATE,
        "apply": XY + "X = X.apply(lambda column: column / np.std(column))\n" + EVALUATE,
        "target encoding": "df['city'] = df.city.map(df.groupby('city').label.mean())\n" + XY + EVALUATE,
        "filtered statistic": "df['age'] = df.age.fillna(df[df.sex == 1].age.mean())\n" + XY + EVALUATE,
        "mutating function": "def fill(df):\n    " + FILL + "fill(df)\n" + XY + EVALUATE,
        "uncalled function": "def run(X, y):\n    " + (SCALE + EVALUATE).replace("\n", "\n    "),
        "custom transformer": CUSTOM_SCALER + XY + SCALE + EVALUATE,
        "selector mask": XY + "X = X[X.columns[RFE(model).fit(X, y).support_]]\n" + EVALUATE,
        "slices": FILL + "train, test = df[:800], df.iloc[800:]\n" + FIT_TABLES,
        "mask": FILL
        + "mask = np.random.rand(len(df)) < 0.8\ntrain, test = df[mask], df[~mask]\n"
        + FIT_TABLES,
        "sample": FILL + "train = df.sample(frac=0.8)\ntest = df.drop(train.index)\n" + FIT_TABLES,
        "permutation": FILL
        + "order = np.random.permutation(len(df))\ntrain, test = df.iloc[order[:80]], df.iloc[order[80:]]\n"
        + FIT_TABLES,
        "concatenation": "count = len(df)\ndf = pd.concat([df, pd.read_csv('test.csv')])\n"
        + FILL
        + "train, test = df[:count], df[count:]\n"
        + FIT_TABLES,
        "windows": WINDOWS
        + "series = scaler.fit_transform(df)\nX_train, y_train = build_windows(series[:800])\n"
        + "X_test, y_test = build_windows(series[740:])\n"
        + FIT
        + SCORE,
        "no model": XY + SCALE + SPLIT,
        "unknown loader": "import seaborn\ndf = seaborn.load_dataset('titanic')\n" + FILL + XY + EVALUATE,
        "collected texts": "texts = []\nfor line in open('a.txt'):\n    texts.append(line.lower())\n"
        + "X, y = TfidfVectorizer().fit_transform(texts), df.label\n"
        + EVALUATE,
        "random choice": FILL
        + "chosen = np.random.choice(len(df), 80, replace=False)\n"
        + "train, test = df.iloc[chosen], df.drop(chosen)\n"
        + FIT_TABLES,
        "many filters": FILL + "".join(f"df = df[df.c{index} < 3]\n" for index in range(40)) + XY + EVALUATE,
        "summary table": "summary = df.describe().T\ndf = df - summary['mean']\n" + XY + EVALUATE,
        "polars expression": "import polars as pl\n"
        + "df = df.with_columns(pl.col('age') / pl.col('age').std())\n"
        + XY
        + EVALUATE,
        "joined lists": "test = pd.read_csv('test.csv')\n"
        + "words = TfidfVectorizer().fit(list(df.text) + list(test.text))\n"
        + "model.fit(words.transform(df.text), df.label).score(words.transform(test.text), test.label)",
        "tensor": "import torch\n" + XY + SCALE + SPLIT + "torch.tensor(X_test)",
    },
    "cross-validation": {
        "function": XY + SCALE + "cross_val_score(model, X, y)",
        "search": XY + SCALE + "GridSearchCV(model, {}).fit(X, y)",
        "fold indexes": XY + SCALE + FOLDS + "    " + FIT + "    " + SCORE,
    },
    "resampling": {
        "old method": XY + "X, y = SMOTE().fit_sample(X, y)\n" + EVALUATE,
        "undersampling": XY + "X, y = RandomUnderSampler().fit_resample(X, y)\n" + EVALUATE,
        "replacement": "rare = df[df.label == 1].sample(900, replace=True)\n"
        + "df = pd.concat([df[df.label == 0], rare])\n"
        + XY
        + EVALUATE,
        "drawn indexes": "drawn = np.random.choice(df[df.label == 1].index, 900, replace=True)\n"
        + "df = pd.concat([df[df.label == 0], df.loc[drawn]])\n"
        + XY
        + EVALUATE,
        "repetition": "df = pd.concat([df] + [df[df.label == 1]] * 5)\n" + XY + EVALUATE,
    },
    "fit-on-test": {
        "transformer": XY + SPLIT + "X_test = StandardScaler().fit_transform(X_test)\n" + FIT + SCORE,
        "new row": XY + SPLIT + SCALE_PARTS + FIT + "model.predict(scaler.fit_transform([[20, 1]]))",
        "model on all rows": XY + SPLIT + "model.fit(X, y)\n" + SCORE,
        "model on test rows": XY + SPLIT + "model.fit(X_test, y_test)\n" + SCORE,
    },
    "target-in-features": {
        "other column dropped": "X, y = df.drop('id', axis=1).values, df.label\n" + EVALUATE,
        "discarded drop": "y = df['label']\ndf.drop(columns='label')\nX = df\n" + EVALUATE,
        "derived feature": "df['ratio'] = df.label / df.area\n" + XY + EVALUATE,
        "derived target": "df['label'] = (df.quality > 6).astype(int)\n" + XY + EVALUATE,
    },
    "training-score": {
        "split": XY + SPLIT + FIT + "accuracy_score(y_train, model.predict(X_train))",
        "no split": XY + "model.fit(X, y)\nmodel.predict(pd.read_csv('test.csv'))\nmodel.score(X, y)",
    },
    "shuffled-time-series": {
        "date index": "df = df.set_index('Date')\n" + XY + EVALUATE,
        "rolling": "df['trend'] = df.sales.rolling(7).mean()\n" + XY + EVALUATE,
        "lags in a dict": "df = df.assign(**{f'lag{n}': df.sales.shift(n) for n in (1, 7)})\n"
        + XY
        + EVALUATE,
        "windows": WINDOWS + "X, y = build_windows(df.values)\n" + EVALUATE,
    },
}

CORRECT_SOURCES = {
    "gradient descent on batches": XY
    + SCALE
    + "for step in range(100):\n    start = np.random.randint(len(X))\n"
    + "    model.predict(X[start : start + 1])\n    model.predict(X[start : start + batch_size])\n",
    "fit on training rows": XY + SPLIT + SCALE_PARTS + FIT + SCORE,
    "pipeline": XY + "model = make_pipeline(scaler, model)\ncross_val_score(model, X, y)\n" + EVALUATE,
    "fit inside folds": XY + FOLDS + "    " + (SCALE_PARTS + FIT + SCORE).replace("\n", "\n    "),
    "custom transformer": CUSTOM_SCALER + XY + SPLIT + SCALE_PARTS + FIT + SCORE,
    "training statistic": XY + SPLIT + "X_test = X_test.fillna(X_train.mean())\n" + FIT + SCORE,
    "scaled copy for a plot": XY + "scaled = scaler.fit_transform(X)\n" + EVALUATE,
    "filled column is unused": FILL + "X, y = df[['height']], df.label\n" + EVALUATE,
    "label encoder": "df['city'] = LabelEncoder().fit_transform(df.city)\n" + XY + EVALUATE,
    "constant imputer": XY + "X = SimpleImputer(strategy='constant').fit_transform(X)\n" + EVALUATE,
    "row statistic": "df['mean'] = df[['a', 'b']].mean(axis=1)\n" + XY + EVALUATE,
    "statistic of one image": XY + "X = np.array([image / image.max() for image in X])\n" + EVALUATE,
    "offset": "df['days'] = df.date - df.date.min()\n" + XY + EVALUATE,
    "aggregated table": "df = df.groupby('user').mean()\n" + XY + EVALUATE,
    "disabled branch": "def prepare(X, scale=False):\n    if scale:\n        "
    + SCALE
    + "    return X\n"
    + XY
    + "X = prepare(X)\n"
    + EVALUATE,
    "resampled training rows": XY
    + SPLIT
    + "X_train, y_train = SMOTE().fit_resample(X_train, y_train)\n"
    + FIT
    + SCORE,
    "tuning before a test score": XY
    + SPLIT
    + SCALE_PARTS
    + "model = GridSearchCV(model, {})\n"
    + FIT
    + SCORE,
    "both scores": XY + EVALUATE + "model.score(X_train, y_train)",
    "final refit": XY + EVALUATE + "model.fit(X, y)\nmodel.score(X, y)",
    "descriptive regression": XY + "LinearRegression().fit(X, y).score(X, y)",
    "clustering": XY + SCALE + "KMeans(3).fit(X).score(X)",
    "imported split": "from helpers import divide\n" + XY + EVALUATE.replace("train_test_split", "divide"),
    "stored indexes": XY
    + "a, b = np.load('a.npy'), np.load('b.npy')\n"
    + "model.fit(X[a], y[a])\nmodel.score(X[b], y[b])",
    "manual folds": XY
    + "for i in range(5):\n"
    + "    model.fit(np.concatenate([X[: i * 9], X[(i + 1) * 9 :]]), y)\n"
    + "    model.score(X[i * 9 : (i + 1) * 9], y)",
    "folds of a list": XY
    + "for first, second in KFold(len(y), shuffle=True):\n"
    + "    model.fit([X[i] for i in first], y)\n    model.score([X[i] for i in second], y)",
    "unscored submission": XY
    + "model.fit(X, y)\ntest = pd.read_csv('test.csv')\n"
    + "pd.DataFrame(model.predict(test.fillna(test.mean())), columns=['label'])",
    "popped target": "y = df.pop('label')\nX = df\n" + EVALUATE,
    "deleted target": "X, y = df, df.label\ndel df['label']\n" + EVALUATE,
    "dropped dummy": "X, y = pd.get_dummies(df).drop(columns=['label_a', 'label_b']), df.label\n" + EVALUATE,
    "target added later": "X = df.copy()\ndf['label'] = np.load('labels.npy')\ny = df.label\n" + EVALUATE,
    "unparsable cell": "X, y = df, df.label\n# %%\nX = X.drop(`'label'`, 1)\n# %%\n" + EVALUATE,
    "future target": "X, y = df[['close']], df.close.shift(-1)\n"
    + EVALUATE.replace("y)", "y, shuffle=False)", 1),
    "training rows as context": WINDOWS
    + "train, test = df[:800], df[800:]\nX_train, y_train = build_windows(scaler.fit_transform(train))\n"
    + "X_test, y_test = build_windows(scaler.transform(pd.concat([train.tail(60), test])))\n"
    + FIT
    + SCORE,
}


def build_cells(source):
    return [Cell(number, "", "code", text) for number, text in enumerate(source.split("# %%\n"), 1)]


def find_leakage(source):
    findings = Analysis(Selection("", cells=build_cells(source))).find_mistakes()
    return [finding for finding in findings if finding.rule.startswith("leakage-")]


@pytest.mark.parametrize(
    ("rule_name", "case"), [(name, case) for name, sources in LEAKING_SOURCES.items() for case in sources]
)
def test_leak_is_reported_once(rule_name, case):
    findings = find_leakage(f"{SETUP}\n# %%\n{LEAKING_SOURCES[rule_name][case]}")
    assert [finding.rule for finding in findings] == [f"leakage-{rule_name}"]
    assert all("cell 2" in findings[0].render(language) for language in ("en", "zh"))


@pytest.mark.parametrize("case", CORRECT_SOURCES)
def test_correct_code_has_no_finding(case):
    assert find_leakage(f"{SETUP}\n# %%\n{CORRECT_SOURCES[case]}") == []


def test_each_example_triggers_only_its_rule():
    rules = [rule for rule in get_rules("notebook") if rule.id.startswith("leakage-")]
    assert len(rules) == len(LEAKING_SOURCES)
    for rule in rules:
        assert [finding.rule for finding in find_leakage(rule.example)] == [rule.id]


def test_finding_locates_the_fit_and_the_split():
    [finding] = find_leakage(f"{SETUP}\n# %%\n{XY}{SCALE}# %%\n{SPLIT}# %%\n{FIT}{SCORE}")
    assert [(location.cell, location.line) for location in finding.locations] == [(2, 2), (3, 1)]
    assert finding.code == SCALE.strip()


def test_refit_on_test_rows_has_a_fix():
    corrected = XY + SPLIT + SCALE_PARTS + FIT + SCORE
    [finding] = find_leakage(f"{SETUP}\n# %%\n{corrected.replace('.transform', '.fit_transform')}")
    assert finding.fix.source == corrected


def test_exponential_call_tree_is_bounded():
    functions = [f"def f{depth}(X):\n" + f"    f{depth + 1}(X)\n" * 30 for depth in range(8)]
    source = f"{SETUP}\n{''.join(functions)}{XY}f0(X)\n{SCALE}{EVALUATE}"
    start = time.process_time()
    leaks = find_leaks([SourceUnit(cell.source, cell) for cell in build_cells(source)])
    assert [leak.kind for leak in leaks] == ["preprocessing"]
    assert time.process_time() - start < 2
