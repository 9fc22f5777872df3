from cudamend import catalogue
from cudamend.mends.mend import all_menders


def test_every_mend_is_keyed_on_a_problem_of_the_catalogue():
    keys = {code for _, codes, _ in all_menders() for code in codes}
    assert keys and keys <= set(catalogue.codes())
