"""The work on the inputs of `benchmarks/growth.py` grows no faster than they do. Work is counted in calls."""

import cProfile

import pytest

from benchmarks import growth
from shapecheck import limits
from shapecheck.checker.project import Project


def calls_to_check(folder, files):
    last = growth.write(folder, files).count("\n")
    with cProfile.Profile(builtins=False) as profile:
        findings = Project([str(folder)]).check(str(folder / "main.py")).findings
    assert [finding.span.line for finding in findings] == [last]
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    ("make", "size"),
    [
        (growth.long_try, 150),
        (growth.one_dict, 200),
        (growth.nested_list, 100),
        (growth.inheritance, 64),
        (growth.imported_functions, 200),
        (growth.verbose_pattern, 40),
        (growth.squared_shapes, 50),
    ],
)
def test_twice_the_input_takes_about_twice_the_work(tmp_path, make, size):
    # The first check imports what the others need.
    _, small, large = (calls_to_check(tmp_path, make(n)) for n in (2, size, 2 * size))
    assert large < 2.5 * small


@pytest.mark.parametrize("make", [growth.double_recursion, growth.nested_loops, growth.compared_lists])
def test_the_budget_bounds_the_work_of_what_runs_away(tmp_path, monkeypatch, make):
    for name in "STATEMENT_STEPS", "VISIT_STEPS":
        monkeypatch.setattr(limits, name, 3_000)
    _, work = (calls_to_check(tmp_path, make(n)) for n in (2, growth.SIZES[make]))
    assert work < 100 * limits.STATEMENT_STEPS


def test_a_full_dict_still_takes_a_new_value_for_a_key(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ITEMS", 5)
    files = growth.one_dict(8)
    files["main.py"] += "table['k2'] = 3\ntorch.ones(table['k2']) + torch.ones(3)\n"
    assert calls_to_check(tmp_path, files)
