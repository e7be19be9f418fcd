<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="1" tests="4" time="0.024" timestamp="2027-01-02T18:12:41.099824+00:00"><testcase classname="tests.test_calc" name="test_adds" time="0.000" /><testcase classname="tests.test_calc" name="test_divides" time="0.000"><failure message="assert 1 == 2">&gt;   def test_divides(): assert 1 == 2
                        ^^^^^^^^^^^^^
E   assert 1 == 2

tests/test_calc.py:3: AssertionError</failure></testcase><testcase classname="tests.test_calc" name="test_rounds" time="0.000"><skipped type="pytest.skip" message="slow">tests/test_calc.py:4: slow</skipped></testcase><testcase classname="tests.test_text.TestText" name="test_trims[a - b]" time="0.000" /></testsuite></testsuites>