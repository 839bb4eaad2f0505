"""The meaning of values in outputs that the real libraries generate."""

import io
import re
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sklearn import metrics

from eli5_jupyter.analysis.outputs.numbers import NUMBER, format_percent
from tests.support.builders import build_cell
from tests.support.output_selection import build_cells, build_result, build_stream, render_meaning

SETUP = """\
import numpy as np, pandas as pd
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import *
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
df = pd.read_csv("sales.csv")
regressor = LinearRegression().fit(X, y)
classifier = make_pipeline(scaler, LogisticRegression())
search = GridSearchCV(regressor, grid, scoring="neg_mean_absolute_error")
predicted = classifier.predict(X_test)
"""


def build_data(seed):
    generator = np.random.default_rng(seed)
    x, z = generator.normal(size=(2, 60))
    categories = {
        "shop": generator.choice(["Old Park", "b", "c"], 60),
        "sold": generator.integers(2, size=60),
    }
    return pd.DataFrame({"x": x, "z": z, "y": 2 * x + generator.normal(size=60), **categories})


def iterate_row_numbers(text, label):
    """Yield the numbers on the first line of `text` that starts with `label`."""
    line = re.search(rf"^[ │]*{re.escape(label)}( +[-┆\d].*)", text, re.MULTILINE)
    return NUMBER.finditer(text, *line.span(1))


@pytest.mark.parametrize("library", ["pandas", "transposed", "polars"])
def test_describe(library):
    frame = build_data(0)[["x", "z", "y"]]
    names = {"count": "Count", "mean": "Mean", "std": "Standard deviation", "min": "Minimum"}
    names |= {"25%": "Percentile", "50%": "Median", "75%": "Percentile", "max": "Maximum"}
    table = pl.DataFrame(frame.to_dict("list")).describe() if library == "polars" else frame.describe()
    text = table.T.to_string() if library == "transposed" else str(table)
    cells = build_cells("print(table)", build_stream(text))
    for row, (statistic, name) in enumerate(names.items()):
        for index, column in enumerate(frame):
            label, number_index = (column, row) if library == "transposed" else (statistic, index)
            number = list(iterate_row_numbers(text, label))[number_index]
            assert render_meaning(cells, number[0], number.start()).startswith(
                f"{name} {number[0]} (`{column}`)"
            )


@pytest.mark.parametrize("seed", range(3))
def test_classification_report_and_confusion_matrix(seed):
    labels = ["fraud", "not fraud", "type 2"]
    actual, predicted = np.random.default_rng(seed).choice(labels, (2, 90))
    report, matrix = (
        metrics.classification_report(actual, predicted),
        metrics.confusion_matrix(actual, predicted),
    )
    text = f"{report}\n{matrix}\n"
    source = "print(classification_report(y_test, predicted))\nprint(confusion_matrix(y_test, predicted))"
    cells = build_cells(source, build_stream(text), SETUP)
    for label in [*labels, "macro avg", "weighted avg"]:
        for name, number in zip(
            ["Precision", "Recall", "F1 score", "Support"], iterate_row_numbers(text, label), strict=True
        ):
            fact = render_meaning(cells, number[0], number.start())
            assert fact.startswith(f"{name} {number[0]}")
            assert f"`{label}`" in fact or (name == "Support" and label not in labels)
    accuracy = next(iterate_row_numbers(text, "accuracy"))
    fact = render_meaning(cells, accuracy[0], accuracy.start())
    assert fact.startswith("Accuracy")
    assert f"would be right for {format_percent(matrix.sum(axis=1).max() / 90)}" in fact
    for ((row, column), count), number in zip(
        np.ndenumerate(matrix), NUMBER.finditer(text, len(report)), strict=True
    ):
        expected = f"{count} of the {matrix[row].sum()} rows that really are `{labels[row]}` "
        expected += f"were predicted as `{labels[column]}`"
        assert expected in render_meaning(cells, number[0], number.start())


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("y_test, predicted", "true 1, predicted 0"), ("predicted, y_test", "true 0, predicted 1")],
)
def test_confusion_matrix_follows_the_argument_order(arguments, expected):
    cells = build_cells(f"confusion_matrix({arguments})", build_result(np.array([[40, 3], [5, 12]])), SETUP)
    assert expected in render_meaning(cells, "5")


@pytest.mark.parametrize("seed", range(2))
def test_regression_summary(seed):
    result = smf.ols("y ~ x + z", build_data(seed)).fit()
    text = str(result.summary())
    cells = build_cells("print(result.summary())", build_stream(text))
    names = [
        "Coefficient",
        "Standard error",
        "t statistic",
        "p-value",
        "Confidence interval",
        "Confidence interval",
    ]
    for label in "xz":
        for name, number in zip(names, iterate_row_numbers(text, label), strict=True):
            fact = render_meaning(cells, number[0], number.start())
            assert fact.startswith(f"{name} {number[0]} (`{label}`)")
            if name == "p-value":
                assert ("is not below 0.05" in fact) == (result.pvalues[label] >= 0.05)
    captions = {
        "R-squared": "R²",
        "Adj. R-squared": "Adjusted R²",
        "F-statistic": "F statistic",
        "AIC": "AIC",
    }
    captions |= {"Prob (F-statistic)": "p-value of the whole model", "Durbin-Watson": "Durbin-Watson"}
    captions |= {
        "Cond. No.": "Condition number",
        "Df Residuals": "Residual degrees of freedom",
        "Skew": "Skew",
    }
    for caption, name in captions.items():
        number = NUMBER.search(text, text.index(caption))
        assert render_meaning(cells, number[0], number.start()).startswith(f"{name} {number[0]}")
        assert render_meaning(cells, caption).startswith(f"{name} {number[0]}")
    assert render_meaning(cells, "P>|t|").startswith("p-value: ")
    assert render_meaning(cells).startswith(f"R² {result.rsquared:.3f}")


def test_pandas_counts_and_correlations():
    frame = build_data(3)
    counts = frame["shop"].value_counts()
    cells = build_cells('df["shop"].value_counts()', build_result(counts), SETUP)
    for label, count in counts.items():
        number = next(iterate_row_numbers(repr(counts), label))
        assert f"`{label}` occurs in {count} of the 60 rows" in render_meaning(
            cells, number[0], number.start()
        )
    table = pd.crosstab(frame["shop"], frame["sold"])
    cells = build_cells("pd.crosstab(df.shop, df.sold)", build_result(table), SETUP)
    for label in table.index:
        for column, number in zip(table, iterate_row_numbers(repr(table), label), strict=True):
            assert f"`shop` = `{label}` together with `sold` = `{column}`" in render_meaning(
                cells, number[0], number.start()
            )
    table = frame[["x", "z", "y"]].corr()
    cells = build_cells("table", build_result(table))
    for label in table.index:
        for column, number in zip(table, iterate_row_numbers(repr(table), label), strict=True):
            assert render_meaning(cells, number[0], number.start()).startswith(
                f"Correlation {number[0]} (`{label}` and `{column}`)"
            )
    assert re.search("is `[xy]` with `[xy]`", render_meaning(cells))


def test_info():
    buffer = io.StringIO()
    pd.DataFrame({"unit price": [1.0, None, None, 4.0, 5.0], "mixed": [1, "a", 2, 3, 4]}).info(buf=buffer)
    cells = build_cells("df.info()", build_stream(buffer.getvalue()))
    assert "3 of the 5 rows have a value, so 2 (40%)" in render_meaning(cells, "3 non-null")
    assert render_meaning(cells, "object").startswith("Type `object` (`mixed`)")
    assert "most of all in `unit price`: 2" in render_meaning(cells)


@pytest.mark.parametrize(
    ("table", "name"),
    [([[8, 2], [1, 5]], "Odds ratio"), ([[8, 2, 1], [1, 5, 3]], "Fisher's exact statistic")],
)
def test_fisher_statistic_is_an_odds_ratio_only_for_a_two_by_two_table(table, name):
    statistic = str(stats.fisher_exact(table).statistic)
    cells = build_cells(f"print(stats.fisher_exact({table}).statistic)", build_stream(statistic), SETUP)
    assert render_meaning(cells, statistic).startswith(f"{name} {statistic}")


@pytest.mark.parametrize(
    ("test", "name"),
    [
        ("ttest_ind", "t statistic"),
        ("pearsonr", "Correlation"),
        ("spearmanr", "Rank correlation"),
        ("mannwhitneyu", "Mann–Whitney U"),
        ("f_oneway", "F statistic"),
    ],
)
def test_scipy_result(test, name):
    frame = build_data(4)
    result = getattr(stats, test)(frame.x, frame.z)
    statistic, p_value = str(result.statistic), str(result.pvalue)
    for source, output in [
        (f"stats.{test}(a, b)", build_result(result)),
        (
            f"first, second = stats.{test}(a, b)\nprint(first, second)",
            build_stream(f"{statistic} {p_value}\n"),
        ),
        (f"r = stats.{test}(a, b)\nprint(r[0])\nprint(r.pvalue)", build_stream(f"{statistic}\n{p_value}\n")),
    ]:
        cells = build_cells(source, output, SETUP)
        assert render_meaning(cells, statistic).startswith(f"{name} {statistic}")
        assert render_meaning(cells, p_value).startswith(f"p-value {p_value}")


@pytest.mark.parametrize(
    ("source", "text", "selected_text", "expected"),
    [
        ("print(regressor.score(X_test, y_test))", "0.81", "0.81", "R² 0.81 (`regressor` on `X_test`)"),
        ("print('Accuracy:', regressor.score(X, y))", "Accuracy: 0.81", "0.81", "R² 0.81"),
        ("a = classifier.score(X, y)\nprint(f'{a:.2f}')", "0.81", "0.81", "Accuracy 0.81"),
        ("print('got %.1f%%' % (100 * accuracy_score(y, predicted)))", "got 81.0%", "81.0", "right for 81%"),
        ("print('{:.0%} ok'.format(accuracy_score(y, predicted)))", "81% ok", "81", "right for 81%"),
        (
            "print('e=' + str(np.sqrt(mean_squared_error(y, p))))",
            "e=4.5",
            "4.5",
            "Root mean squared error 4.5",
        ),
        ("print(search.best_score_)", "-3.5", "-3.5", "Predictions miss by 3.5"),
        (
            "print(cross_val_score(classifier, X, y))",
            "[0.8 0.9 0.7]",
            "0.9",
            "run from 0.7 to 0.9 and average 0.8",
        ),
        ("print(cross_val_score(regressor, X, y).mean())", "0.5", "0.5", "R² 0.5"),
        ("print(df.isna().sum() / len(df) * 100)", "age    7.5\ndtype: float64", "7.5", "7.5% of the rows"),
        (
            "print(df.pivot_table(index='k'))",
            "   age\nk     \na  7.5",
            "7.5",
            "Mean 7.5 (row `a`, column `age`)",
        ),
        ("show()", "Random Forest F1-Score: 0.58", "0.58", "F1 score 0.58"),
        ("show()", "p-value: 0.0", "0.0", "rounded to 0"),
        ("print(df.shape)", "(120, 4)", "120", "120 rows and 4 columns"),
        ("print(df.shape)", "(1797, 8, 8)", "1797", "1,797 blocks of 8 × 8 values"),
        ("print(df.isna().sum())", "age    7\nfee    0\ndtype: int64", "7", "Missing values 7 (`age`)"),
        ("print(s)", "0    a\ndtype: object", "dtype: object", "Type `object`"),
        ("print(v)", "[1.5e-03 2.0e+00]", "1.5e-03", "it is 0.0015"),
        (
            "%timeit f()",
            "12.5 μs ± 31 ns per loop (mean ± std. dev. of 7 runs, 100,000 loops each)",
            "12.5",
            "0.0000125 seconds",
        ),
        (
            "%time f()",
            "CPU times: user 2 ms, sys: 1 ms, total: 3 ms\nWall time: 1.2 s",
            "1.2",
            "Wall time 1.2 s",
        ),
    ],
)
def test_printed_value(source, text, selected_text, expected):
    assert expected in render_meaning(build_cells(source, build_stream(f"{text}\n"), SETUP), selected_text)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("print(compute())", "0.81"),
        ("print(df)", "     f0    f1\n0  0.25  0.81"),
        ("print(df.corr().abs())", "      a     b\na  1.00  0.81\nb  0.81  1.00"),
        ("a = accuracy_score(y, p)\na = a / 2\nprint(a)", "0.81"),
        ("print(1 - accuracy_score(y, p))", "0.81"),
        ("if flag:\n    print(r2_score(y, p))\nelse:\n    print(accuracy_score(y, p))", "0.81"),
        ("print(df)", "   age  slope\n0   63   0.81"),
        ("print(df)", "   count  mean\n0     63  0.81"),
    ],
)
def test_unidentified_value_gets_no_meaning(source, text):
    assert render_meaning(build_cells(source, build_stream(f"{text}\n"), SETUP), "0.81") == ""


R_MODEL = """
Call:
lm(formula = mpg ~ wt, data = mtcars)

Residuals:
    Min      1Q  Median      3Q     Max\x20
-4.5432 -2.3647 -0.1252  1.4096  6.8727\x20

Coefficients:
            Estimate Std. Error t value Pr(>|t|)
(Intercept)  37.2851     1.8776  19.858  < 2e-16 ***
wt           -5.3445     0.5591  -9.559 1.29e-10 ***
---
Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1

Residual standard error: 3.046 on 30 degrees of freedom
Multiple R-squared:  0.7528,\tAdjusted R-squared:  0.7446
F-statistic: 91.38 on 1 and 30 DF,  p-value: 1.294e-10
"""
R_GLM = """
Call:
glm(formula = am ~ wt, family = binomial, data = mtcars)

Coefficients:
            Estimate Std. Error z value Pr(>|z|)
(Intercept)   12.040      4.510   2.670  0.00759 **
wt            -4.024      1.436  -2.801  0.00509 **

    Null deviance: 43.230  on 31  degrees of freedom
Residual deviance: 19.176  on 30  degrees of freedom
"""
R_TEST = """
\tWelch Two Sample t-test

data:  extra by group
t = -1.8608, df = 17.776, p-value = 0.07939
95 percent confidence interval:
 -3.3654832  0.2054832
sample estimates:
mean in group 1 mean in group 2\x20
           0.75            2.33\x20
"""


@pytest.mark.parametrize(
    ("text", "selected_text", "expected"),
    [
        (R_MODEL, "-5.3445", "prediction of `mpg` is 5.34 lower"),
        (R_MODEL, "2e-16", "If the true intercept were 0"),
        (R_MODEL, "-0.1252", "Median -0.1252"),
        (R_MODEL, "3.046", "Residual standard error 3.046"),
        (R_MODEL, "0.7446", "Adjusted R² 0.7446"),
        (R_MODEL, "1.294e-10", "p-value of the whole model"),
        (R_MODEL, "***", "Significance stars"),
        (R_MODEL, "", "R² 0.7528"),
        (R_GLM, "-4.024", "multiplied by 0.0179"),
        (R_GLM, "43.230", "Null deviance 43.230"),
        (R_TEST, "0.07939", "If the groups had the same true average"),
        (R_TEST, "17.776", "Degrees of freedom 17.776"),
        (R_TEST, "0.2054832", "It includes 0"),
        (R_TEST, "2.33", "Sample estimate 2.33"),
        (R_TEST, "", "p-value 0.07939"),
    ],
    ids=lambda value: value[:12].strip(),
)
def test_r_output(text, selected_text, expected):
    assert expected in render_meaning(
        build_cells("summary(fit)", build_stream(text)), selected_text, language="R"
    )


@pytest.mark.parametrize(
    ("template", "name"),
    [
        ("Epoch {0}/5\n9/9 ━━━━ 1s 2ms/step - loss: {1} - val_loss: {2}\n", "val_loss"),
        ("Epoch [{0}/5], Train Loss: {1}, Val Loss: {2}\n", "Val Loss"),
        ("Epoch {0}/5\n-----\ntrain Loss: {1} Acc: 0.5\nval Loss: {2} Acc: 0.6\n\n", "val Loss"),
        ("[{0}]\ttrain-rmse:{1}\teval-rmse:{2}\n", "eval-rmse"),
    ],
)
def test_training_log(template, name):
    rows = zip(range(1, 6), [0.9, 0.7, 0.4, 0.3, 0.2], [0.81, 0.62, 0.66, 0.73, 0.95], strict=True)
    cells = build_cells("train()", build_stream("".join(template.format(*row) for row in rows)))
    for selected_text in ("0.73", ""):
        facts = render_meaning(cells, selected_text)
        assert re.search(rf"`{name}` fell from 0.81 to its lowest, 0.62, at \w+ 2, then rose to 0.95", facts)
        assert "overfitting" in facts
    assert re.search(rf"0.73 \(`{name}` at \w+ 4\)", render_meaning(cells, "0.73"))


def test_level_selects_the_definition_and_the_formula():
    cells = build_cells("print(recall_score(y, p))", build_stream("0.31\n"), SETUP)
    facts = [render_meaning(cells, "0.31", level=level) for level in ("newcomer", "student", "expert")]
    assert [("Recall asks" in fact, "TP /" in fact) for fact in facts] == [
        (True, False),
        (True, True),
        (False, True),
    ]


def test_meaning_is_the_first_fact_of_a_request(get_saved_facts):
    assert get_saved_facts([SETUP, build_cell("regressor.score(X, y)", build_result(0.5))], "0.5").startswith(
        "R² 0.5"
    )


@pytest.mark.parametrize(
    "unit",
    [
        "1 ",
        "[",
        "[[1], ",
        "a: 1\n",
        "Epoch 1 loss: 1\n",
        "   a\n0  1\n",
        " ",
        "9",
        "│ 1 │\n",
        "  coef  std err t\n",
    ],
)
def test_cost_is_linear_in_the_output_size(unit):
    cells = build_cells("print(x)", build_stream("7 " + unit * (30_000 // len(unit))))
    start = time.process_time()
    render_meaning(cells)
    render_meaning(cells, "7")
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("model", "has_intercept"),
    [
        ("sm.OLS(y, sm.add_constant(X))", True),
        ("smf.ols('y ~ x', data)", True),
        ("sm.OLS(y, X)", False),
        ("smf.ols('y ~ x - 1', data)", False),
    ],
)
def test_rsquared_is_identified_only_for_a_model_with_an_intercept(model, has_intercept):
    setup = f"import statsmodels.api as sm\nimport statsmodels.formula.api as smf\nfit = {model}.fit()"
    cells = build_cells("print(fit.rsquared)", build_stream("0.91\n"), setup)
    assert bool(render_meaning(cells, "0.91")) == has_intercept
