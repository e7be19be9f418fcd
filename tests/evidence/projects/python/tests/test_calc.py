import json
from pathlib import Path

import pytest

import calc


def test_adds():
    a, b, total = json.loads(Path(__file__).with_name("sum.json").read_text())
    assert calc.add(a, b) == total


@pytest.mark.parametrize("number", [1, 4])
def test_doubles(number):
    assert calc.double(number) == number + number


def test_greets():
    assert calc.greet() == "Hello"
