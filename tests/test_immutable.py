from dataclasses import field, replace

from bayes_xl.immutable import immutable


@immutable
class Point:
    x: float
    note: str = field(default="", compare=False, repr=False)


@immutable
class Labelled(Point):
    label: str = "a"


@immutable(eq=False, kw_only=True)
class Node:
    x: float


def test_instances_are_equal_if_their_class_and_compared_fields_are():
    assert len({Point(1), Point(1, "other"), replace(Point(2), x=1)}) == 1
    assert len({Point(1), Point(2), Labelled(1), Labelled(1, label="b")}) == 4
    assert Point(1) != (1, 1)
    assert Node(x=1) != Node(x=1)


def test_an_instance_shows_its_fields():
    assert repr(Labelled(1, "hidden")) == "Labelled(x=1, label='a')"
