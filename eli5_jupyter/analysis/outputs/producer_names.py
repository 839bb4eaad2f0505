"""The glossary terms of library functions, methods and attributes."""

from typing import NamedTuple


class StatisticalTest(NamedTuple):
    hypothesis: str  # the key of its null hypothesis in `catalogues/meaning.toml`
    fields: tuple[str, ...]  # the terms of its result, in unpacking order
    result_class: str = ""  # if no test with another hypothesis returns that class


def _define_test(hypothesis: str, statistic: str, result_class: str = "") -> StatisticalTest:
    return StatisticalTest(hypothesis, (statistic, "p_value"), result_class)


STATISTICAL_TESTS = frozendict(
    ttest_1samp=_define_test("null_mean", "t_statistic", "TtestResult"),
    ttest_ind=_define_test("null_means", "t_statistic", "Ttest_indResult"),
    ttest_rel=_define_test("null_means", "t_statistic", "Ttest_relResult"),
    f_oneway=_define_test("null_means", "f_statistic", "F_onewayResult"),
    pearsonr=_define_test("null_uncorrelated", "correlation", "PearsonRResult"),
    spearmanr=_define_test("null_uncorrelated", "rank_correlation", "SpearmanrResult"),
    kendalltau=_define_test("null_uncorrelated", "rank_correlation", "KendalltauResult"),
    fisher_exact=_define_test("null_uncorrelated", "fisher_statistic"),
    fisher_exact_2x2=_define_test("null_uncorrelated", "odds_ratio"),  # not a function; see `_is_two_by_two`
    shapiro=_define_test("null_normal", "shapiro_statistic", "ShapiroResult"),
    normaltest=_define_test("null_normal", "test_statistic", "NormaltestResult"),
    jarque_bera=_define_test("null_normal", "jarque_bera", "Jarque_beraResult"),
    chisquare=_define_test("null_expected", "chi_squared", "Power_divergenceResult"),
    kstest=_define_test("null_distributions", "ks_statistic", "KstestResult"),
    ks_2samp=_define_test("null_distributions", "ks_statistic", "Ks_2sampResult"),
    mannwhitneyu=_define_test("null_distributions", "u_statistic", "MannwhitneyuResult"),
    kruskal=_define_test("null_distributions", "test_statistic", "KruskalResult"),
    wilcoxon=_define_test("null_unknown", "test_statistic", "WilcoxonResult"),
    levene=_define_test("null_variances", "test_statistic", "LeveneResult"),
    bartlett=_define_test("null_variances", "test_statistic", "BartlettResult"),
    adfuller=_define_test("null_unit_root", "adf_statistic"),
    ztest=_define_test("null_mean", "z_statistic"),
    proportions_ztest=_define_test("null_unknown", "z_statistic"),
    unknown=_define_test("null_unknown", "test_statistic"),
    chi2_contingency=StatisticalTest(
        "null_uncorrelated",
        ("chi_squared", "p_value", "degrees_of_freedom", "expected_frequency"),
        "Chi2ContingencyResult",
    ),
    linregress=StatisticalTest(
        "null_uncorrelated",
        ("slope", "intercept", "correlation", "p_value", "standard_error"),
        "LinregressResult",
    ),
)

METRIC_TERMS = frozendict(
    accuracy_score="accuracy",
    adjusted_rand_score="adjusted_rand",
    average_precision_score="average_precision",
    balanced_accuracy_score="balanced_accuracy",
    brier_score_loss="brier",
    calinski_harabasz_score="calinski_harabasz",
    classification_report="report",
    cohen_kappa_score="kappa",
    confusion_matrix="confusion_matrix",
    cosine_similarity="cosine_similarity",
    davies_bouldin_score="davies_bouldin",
    explained_variance_score="explained_variance",
    f1_score="f1",
    jaccard_score="jaccard",
    log_loss="log_loss",
    matthews_corrcoef="mcc",
    max_error="max_error",
    mean_absolute_error="mae",
    mean_absolute_percentage_error="mape",
    mean_squared_error="mse",
    mean_squared_log_error="msle",
    median_absolute_error="median_absolute_error",
    precision_score="precision",
    r2_score="r_squared",
    recall_score="recall",
    roc_auc_score="roc_auc",
    root_mean_squared_error="rmse",
    root_mean_squared_log_error="rmsle",
    silhouette_score="silhouette",
)

ATTRIBUTE_TERMS = frozendict(
    aic="aic",
    best_params_="best_parameters",
    bic="bic",
    dtypes="dtypes",
    explained_variance_ratio_="explained_variance_ratio",
    feature_importances_="feature_importance",
    inertia_="inertia",
    intercept_="intercept",
    oob_score_="oob_score",
    pvalues="p_value",
    rsquared="r_squared",
    rsquared_adj="adjusted_r_squared",
    shape="shape",
)

STATISTIC_TERMS = frozendict(
    count="count",
    kurt="excess_kurtosis",
    kurtosis="excess_kurtosis",
    max="max",
    mean="mean",
    median="median",
    min="min",
    nunique="unique",
    sem="sem",
    size="group_size",
    skew="skew",
    std="std",
    sum="sum",
    var="variance",
)

TABLE_METHODS = frozendict(
    corr="correlation",
    cov="covariance",
    describe="describe",
    duplicated="duplicate_mask",
    isna="missing_mask",
    isnull="missing_mask",
    null_count="null_count",
    quantile="percentile",
    value_counts="value_count",
)

# These change how a quantity is displayed, but not what it is.
TRANSPARENT_FUNCTIONS = frozenset(
    {"round", "around", "float", "format", "str", "DataFrame", "Series", "print"}
)
TRANSPARENT_METHODS = frozenset(
    {"round", "item", "tolist", "sort_values", "sort_index", "head", "tail", "nlargest", "nsmallest"}
    | {"to_frame", "to_string", "background_gradient", "format"}
)
