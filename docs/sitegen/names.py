"""What theorems are called: here, and in textbooks."""

import re

# Where a name's words do not make its title.
TITLES = {
    "aitken": "Aitken's theorem",
    "frisch_waugh_lovell": "Frisch–Waugh–Lovell theorem",
    "gauss_markov": "Gauss–Markov theorem",
    "qr_gives_the_same_solution": "QR gives the same solution",
}

# A page shows these, and search ranks it first for them.
TEXTBOOK = {
    "variance_shortcut": ["computational formula for the variance", "König–Huygens formula"],
    "covariance_shortcut": ["computational formula for the covariance"],
    "line_normal_equations": ["normal equations of simple linear regression"],
    "intercept": ["OLS intercept"],
    "slope": ["ordinary least squares (OLS) slope", "regression coefficient"],
    "slope_by_correlation": ["slope by Pearson's r", "regression to the mean"],
    "slope_ignores_the_divisor": ["Bessel's correction cancels"],
    "global_minimum": ["least-squares property"],
    "error_identity": ["residual sum of squares (RSS, SSE) by the correlation"],
    "correlation_is_at_most_one": ["Cauchy–Schwarz inequality", "bounds of Pearson's correlation"],
    "residuals_are_orthogonal_to_x": ["orthogonality condition"],
    "sums_of_squares_add_up": ["analysis of variance (ANOVA) identity", "SST = SSR + SSE"],
    "r_squared_is_rho_squared": ["coefficient of determination", "R-squared (R2)"],
    "standard_error_by_correlation": ["residual standard error", "standard error of the estimate"],
    "quadratic_normal_equations": ["polynomial regression"],
    "matrix_normal_equations": ["normal equations of multiple regression"],
    "matrix_solution": ["ordinary least squares (OLS) estimator", "pseudoinverse solution"],
    "weighted_slope": ["weighted least squares (WLS) slope"],
    "weighted_intercept": ["WLS intercept"],
    "origin_slope": ["regression through the origin"],
    "ridge_normal_equations": ["Tikhonov regularisation", "L2 penalty"],
    "ridge_shrinks_the_slope": ["shrinkage"],
    "slope_variance": ["standard error of the slope, squared"],
    "intercept_variance": ["standard error of the intercept, squared"],
    "fitted_value_variance": ["confidence interval for the mean response"],
    "new_observation_variance": ["prediction interval"],
    "expected_rss": ["mean squared error (MSE) is unbiased", "degrees of freedom"],
    "least_squares_is_most_likely": ["maximum likelihood estimate (MLE)"],
    "hat_is_a_projection": ["the hat matrix is idempotent"],
    "leverages_sum_to_p": ["sum of the hat values"],
    "leave_one_out": ["DFBETA", "deletion formula"],
    "leave_one_out_residual": ["PRESS residual", "leave-one-out cross-validation (LOOCV)"],
    "frisch_waugh_lovell": ["partialling out (FWL)"],
    "nested_sums_of_squares": ["extra sum of squares", "partial F test"],
    "sandwich_covariance": ["Huber–White covariance", "heteroskedasticity-robust errors"],
    "coefficient_covariance": ["variance–covariance matrix of OLS"],
    "gauss_markov": ["best linear unbiased estimator (BLUE)"],
    "generalised_solution": ["generalized least squares (GLS) estimator", "WLS in matrix form"],
    "aitken": ["GLS is BLUE"],
    "merged_co_moment": ["Chan's parallel update"],
    "absorb_a_point": ["square-root-free Givens rotation"],
}


def title(name: str) -> str:
    words = re.sub(r"_(\d)", lambda digit: chr(ord("₀") + int(digit[1])), name)
    for plain, spelt in {"rho": "ρ", "_squared": "²", "co_": "co-", "_": " "}.items():
        words = words.replace(plain, spelt)
    return TITLES.get(name) or words.capitalize().replace("rss", "RSS")
