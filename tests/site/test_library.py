"""What each theorem's page links to, and the code that it offers."""

import pytest


def test_a_theorem_rests_on_the_one_that_it_cites_and_not_on_its_twin(sitegen):
    entries = sitegen("library").entries()
    assert entries["ridge_intercept"].theorem.statement == entries["intercept"].theorem.statement
    cited = {entry.name for entry in entries["ridge_slope"].rests_on}
    assert "ridge_intercept" in cited
    assert "intercept" not in cited


@pytest.mark.parametrize(
    ("name", "model", "function"),
    [
        ("slope", "The line", "fit"),
        ("error_identity", "The line", "statistics"),
        ("weighted_slope", "The weighted line", "fit"),
        ("ridge_slope", "The ridge line", "fit"),
        ("ridge_gradient", "Two columns with a ridge", "fit"),
        ("ridge_minimum", "Two columns with a ridge", "fit"),
        ("matrix_solution", "Two columns", "fit"),
    ],
)
def test_the_code_on_a_page_is_for_the_loss_of_its_theorem(name, model, function, sitegen):
    excerpt = sitegen("listings").excerpt(sitegen("library").entries()[name])
    assert (excerpt.model, excerpt.function) == (model, function)


def test_the_matrix_ridge_code_penalises_every_coefficient(sitegen):
    assert sitegen("listings").RIDGE_COLUMNS.penalised == (True, True)
