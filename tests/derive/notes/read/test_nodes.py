import copy
import pickle

from derive.notes.read.nodes import Add, Index, Name


def test_equal_trees_are_one_object_also_as_copies():
    tree = Add(Name("x", Name("i")), Name("y").in_bold())
    assert tree is Add(Name("x", Name("i")), Name("y").in_bold())
    assert tree is copy.deepcopy(tree) is pickle.loads(pickle.dumps(tree))


def test_kind_and_weight_tell_trees_apart():
    assert len({Name("i"), Index("i"), Name("i").in_bold(), Name("i").with_text("i")}) == 3
