"""Causes and fixes of syntax errors and plain Python errors, executed in a real kernel."""

from itertools import count

import pytest

from tests.support.builders import build_cell, build_error, build_request_context
from tests.support.situation import Situation

SERIALS = count()
POINT = "class Point:\n    def __init__(self, x):\n        self.x = x\n"

# Each row: the cell, a fragment of its cause, and a fragment of its fix or None if it must have no fix.
SYNTAX_ERRORS = [
    ("x = 1\nif x = 2:\n    pass", "To compare two values", "if x == 2:"),
    ("for n in range(3)\n    print(n)", "must end with a colon", "range(3):"),
    ("def f(a)  # add\n    return a", "The `def` on line 1", "f(a):  # add"),
    ("print('a', len('b')\nx = 1", "`(` on line 1 is never closed", "len('b'))"),
    ("x = [1,\n     2\ny = 3", "`[` on line 1 is never closed", "2]"),
    ("x = table[['a', 'b'].min()", "`[` on line 1 is never closed", None),
    ("x = sum(values / len(values)", "`(` on line 1 is never closed", None),
    ("print(1 + len('b')", "`(` on line 1 is never closed", "len('b'))"),
    ("x = table.unit price.mean()", "`['unit price']`", None),
    ("print(max(1, 2)))", "one closing bracket `)` more", "print(max(1, 2))"),
    ("x = [1, 2)", "must first be closed with `]`", "[1, 2]"),
    ("print('hello)", "has no closing quote", "'hello')"),
    ("x = 'a\"", "Both quotes must be the same", "'a'"),
    ("x = 'it's late'", "apostrophe", "it\\'s"),
    ("x = 'C:\\Users\\ann'", "backslash", "r'C:"),
    ("print(“hi”, ‘a’)", "typographic", "print(\"hi\", 'a')"),
    ("print（1，2）", "typographic", "print(1,2)"),
    ("x =\u00a01", "U+00A0", "x = 1"),
    ("x = 1\n```python\ny = 2\n```", "pasted marks", "y = 2"),
    ("x = 1\nprint 'total', x", "Python 2", "print('total', x)"),
    ("x = 1\nif x:\nprint(x)", "line 3 is not indented", "    print(x)"),
    ("def f():\n    # later\n", "block that line 1 opens is empty", None),
    ("x = 1\n  y = 2\n  z = 3", "indented by 2 spaces", "x = 1\ny = 2\nz = 3"),
    ("if 1:\n    a = 1\n  b = 2", "must line up", "    b = 2"),
    ("if 1:\n    a = 1\n\tb = 2", "Line 3 is indented with a tab", "\n    b = 2"),
    ("class = 3\nprint(class)", "reserved keyword", "print(class_)"),
    ("lambda = 0.1\ny = lambda * 2", "reserved keyword", "y = lambda_ * 2"),
    ("2nd_place = 1", "does not start with a digit", "nd_place_2 = 1"),
    ("unit price = 1", "no spaces or hyphens", "unit_price = 1"),
    ("x = 1\nif x > 0 && x < 2:\n    pass", "It is written `and`", "0 and x"),
    ("x = 1\nif x:\n    pass\nelse if x > 1:\n    pass", "`elif`", "elif x > 1:"),
    ("x = 1\nif x:\n    pass\nelse x > 1:\n    pass", "takes no condition", "elif x > 1:"),
    ("x = 1\nx++", "`+= 1`", "x += 1"),
    ("x = 1\nif x => 1:\n    pass", "`>=`", "x >= 1"),
    ("x = 1\nimprot math", "spelled `import`", "import math"),
    ("x = 1\nWhile x < 0:\n    pass", "spelled `while`", "while x"),
    ("import sqrt from math", "module comes first", "from math import sqrt"),
    ("x = [1, 2 3]", "missing after `2`", "[1, 2, 3]"),
    ("x = {\n  'a': 1\n  'b': 2\n}", "comma", "'a': 1,"),
    ("x = {'a' = 1}", "between a key and its value", "'a' : 1"),
    ("d = {}\nd('a') = 1", "square brackets", "d['a'] = 1"),
    ("5 = x", "left side", "x = 5"),
    ("x = 1\ny = 2x + 1", "`2 * x`", "2 * x"),
    ("month = 08", "cannot start with 0", "month = 8"),
    ("x = 1\nreturn x", "only inside a function", None),
    ("print(sep='', 1)", "`1` comes after `sep=`. In the call", None),
    ("if 1:\n    pass\nx = 1\nelse:\n    pass", "does not directly follow", None),
    ("%precision 3\nif 1\n    pass", "must end with a colon", "%precision 3\nif 1:"),
    ("def f(x):\ny = x + 1\nreturn y", "Indent the block", "    y = x + 1\n    return y"),
    ("x = [1]\ny = x.copy)", "its opening bracket is missing", None),
    ("a b = divmod(7, 2)", "commas between them", None),
    ("from math import pi tau", "need a comma", None),
    ("x = {}\ny = x[x['a' == 1]", "is never closed", None),
    ("d = ['a': 1]", "curly braces", "{'a': 1}"),
    ("d = {'a': 1, 'b' 2}", "missing after the key `'b'`", "'b': 2"),
    ("x = 1\nif x > 0 and < 9:\n    pass", "has no left side", None),
    ("x = [n * 2 n in range(3)]", "lacks the word `for`", "2 for n in"),
    ("x = dict('a'=1)", "is in quotes", None),
    ("x = {}\ny = x['a'.upper().missing()", "is never closed", None),
    ("x = round(len([1], 2)", "is never closed", None),
    ("x = [1]\ny = x[x && x]", "a single `&`", None),
    ("print(Pay by age)", "Text needs quotes", None),
    ('print("a "hi" c")', "a quote ends the string", None),
    ("x = 1\ny = x²", "`** 2`", None),
    ("x = undefined_name\nif x\n    pass", "must end with a colon", None),
    ("def f():\n    lazy import json", "only on an import at the top level", None),
]
RUNTIME_ERRORS = [
    ("plt.close()", "`import matplotlib.pyplot as plt`", "import matplotlib.pyplot as plt"),
    ("import numpy as np\nnumpy.ones(2)", "under the name `np`", "np.ones(2)"),
    ("import math\nsqrt(4)", "written `math.sqrt`", "math.sqrt(4)"),
    ("Counter('aa')", "`from collections import Counter`", "from collections import Counter"),
    ("datetime.now()", "`from datetime import datetime`", "from datetime import datetime"),
    ("from math import Pi\nPi * 2", "it has `pi`", "import pi\npi * 2"),
    ("import math\nmath.sqroot(4)", "`sqrt`", "math.sqrt(4)"),
    ("import datetime\ndatetime.now()", "`datetime.datetime.now`", "datetime.datetime.now()"),
    (f"{POINT}    def get(self):\n        return x\nPoint(1).get()", "written `self.x`", "return self.x"),
    (f"{POINT}    def get():\n        return 1\nPoint(1).get()", "no `self` parameter", "def get(self):"),
    (f"{POINT}    def get(self):\n        return 1\nPoint.get()", "class `Point` itself", None),
    (f"{POINT}Point()", "defines `Point(x)`, but this call gives it 0 arguments", None),
    ("class A:\n    def _init_(self, x):\n        self.x = x\nA(1)", "has a method `_init_`", None),
    ("class A:\n    def __init__(self, x):\n        x = x\nA(1).x", "never stores it as `self.x`", None),
    ("flag = true", "`True`", "flag = True"),
    ("x = null", "it is `None`", "x = None"),
    ("python", "terminal command", None),
    ("widget = Widget()", "No cell of this notebook defines or imports `Widget`", None),
    ("[n for n in range(2)]\nn", "only inside that comprehension", None),
    ("n = 0\ndef bump():\n    n += 1\nbump()", "local variable", "global n"),
    ("def f(a):\n    if a:\n        b = 1\n    return b\nf(0)", "that line did not run", None),
    ("items = [1]\nitems.add(2)", "`items.append(2)`", "items.append(2)"),
    ("items = [1]\nitems.length", "`len(items)`", "len(items)"),
    ("words = ['a']\nwords.lower()", "works on a str, not on a list", None),
    ("words = ['a']\nwords.join(', ')", "`', '.join(words)`", "', '.join(words)"),
    ("items = [2, 1]\nitems = items.sort()\nitems[0]", "changes its object in place", "\nitems.sort()\n"),
    ("import re\nm = re.search('a', 'b')\nm.group()", "finds no match", None),
    ("items = [1]\nitems(0)", "square brackets", "items[0]"),
    ("import numpy as np\nnp.ones(2).shape()", "takes no parentheses", "np.ones(2).shape"),
    ("import random\nrandom()", "cannot be called itself", None),
    ("items = []\nitems.append['a']", "called with parentheses", "append('a')"),
    ("d = {1: 2}\nd.keys()[0]", "`list(…)`", "list(d.keys())[0]"),
    ("n = 3\nfor i in n:\n    pass", "`range(…)`", "in range(n):"),
    ("items = [1, 2]\nitems[len(items) / 2]", "`/` always gives a float", "len(items) // 2"),
    ("items = [1]\nfor i in range(items):\n    pass", "its length", "range(len(items))"),
    ("name = 'bo'\nname[0] = 'B'", "immutable", None),
    ("d = {}\nd[[1]] = 2", "cannot be a dictionary key", None),
    ("age = 3\nprint('age: ' + age + '!')", "joins text only to text", "str(age)"),
    ("', '.join([1, 2])", "only text items", "map(str, [1, 2])"),
    ("int('3.5')", "decimal point", "float('3.5')"),
    ("text = '1,200'\nfloat(text)", "comma", None),
    ("import statistics as st\nst = [1]\nst.mean([1])", "replaced the import", None),
    ("t = [1, 2]\nfor t in (0.5, 2.0):\n    pass\nt[0]", "uses `t` as its variable", None),
    ("import json\njson.loads('{}\\n{}')", "one value per line", None),
    ("import datetime\ndatetime.date(2020, 1, 1) + 3", "`datetime.timedelta`", None),
    ("sum(n.bit_length for n in (1, 2))", "methods, not their results", None),
    ("a, b = 'x y z'.split()", "2 names", None),
    ("d = {'abc': 1}\nfor k, v in d:\n    pass", "only its keys", "d.items()"),
    ("items = []\nsum(items) / len(items)", "`items` is empty", None),
    ("items = [1]\nitems[len(items)]", "one past the last", "items[-1]"),
    ("items = []\nitems[0] = 1", "`append`", None),
    ("d = {1: 1}\nfor k in d:\n    del d[k]", "copy", "list(d)"),
    ("counts = {}\nfor w in 'ab':\n    counts[w] += 1", "first time a key appears", None),
    ("def f(n):\n    return n * f(n - 1)\nf(3)", "no condition that stops", None),
    ("with open('a.txt', 'w') as file:\n    pass\nfile.write('a')", "closes the file `file`", None),
    ("import no_such_package_x", "is installed in this kernel's environment", None),
    ("rows = [{'n': '3'}]\n[r for r in rows if r['n'] > 2]", "`r['n']` is text (a str), but `2`", None),
    ("n = 'a,3'.split(',')[1]\nn - 1", "`split` gives pieces of text", None),
    ("def greet(name):\n    return 'Hi ' + name\ngreet(3)", "passes `3` as `name`", "str(name)"),
    ("def f(items=None):\n    items.append(1)\nf()", "has its default value", None),
    ("d = {'a': {}}\nfor k in d:\n    k['x']", "gives its keys", None),
    ("d = {}\nd.get('b') + 1", "when the key `'b'` is missing", None),
    ("from pathlib import Path\nPath('a') + 'b'", "joined with `/`", None),
    ("price = '3'\nf'{price:.2f}'", "needs a number, but the value is text", None),
    ("'{} {}'.format(1)", "need 2 values, but it is given 1", None),
    ("sorted(['a'], len)", "must be given by name", None),
    ("sorted([(1, 2)], key=lambda k, v: v)", "as a single argument", None),
    ("def f(a, b=1):\n    pass\nf(1, a=2)", "already fills `a`", None),
    ("def f():\n    return 1\nf = f()\nf()", "reuses the name", None),
    (f"{POINT}Point(1)['x']", "does not define `__getitem__`", None),
    (f"{POINT}Point.x", "read from the class itself", None),
    (f"{POINT}    def x(self):\n        pass\nPoint(1).x()", "hides the method", None),
    (f"{POINT}Point(1).move()", "does not define `move`. It defines `x`", None),
    ("def f():\n    n = 0\n    def g():\n        n += 1\n    g()\nf()", "the `n` of `f`", "nonlocal n"),
    ("grid = [[0]]\nfor j in range(2):\n    grid[0][j] += 1", "`grid[0]`", None),
    ("open('absent/a.txt', 'w')", "that folder does not exist", None),
    ("from random import random\nrandom.randint(1, 2)", "belongs to the module", None),
    ("from math import mean", "`from statistics import mean`", "from statistics import mean"),
    ("total1 = [1]\ntotal2 + 1", "`total1`", None),
    ("d = {'a': 1}\nmax(d, key=lambda p: p.qty)", "gives its keys", None),
    ("', '.join([None])", "of type `None`", None),
    (f"{POINT}Point(y=1)", "no parameter named `y`. It takes `x`", None),
    (f"{POINT}    def get(self):\n        return self.x[0]\nPoint(1).get()", "`self.x` is set to `x`", None),
    ("n = 2 / 2\n[1, 2][n]", "`//` divides", None),
    ("d = frozendict(a=1)\nd['a'] = 2", "immutable", None),
    ("d = frozendict(a=1)\nd.update(b=2)", "immutable", None),
    ("lazy import json\njson.lods('1')", "`loads`", "json.loads('1')"),
    ("lazy from math import Pi\nPi * 2", "it has `pi`", "import pi\npi * 2"),
    ("import numpy as np\nnp.append([1])", "nothing for the required `values`", None),
    ("import numpy as np\nnp.ones(2, dtype='flaot')", "the `dtype` argument of `ones`", None),
    ("import numpy as np\nnp.random.normal(mean=0)", "It has `loc`", None),
]


@pytest.mark.parametrize(("source", "expected_cause", "expected_fix"), SYNTAX_ERRORS + RUNTIME_ERRORS)
def test_cause_is_stated_and_fix_runs(kernel_runner, source, expected_cause, expected_fix):
    situation = Situation(f"python{next(SERIALS)}", "test", "test", [source], [], [])
    facts = build_request_context(
        kernel_runner.execute_situation(situation), kernel_runner.directory / situation.name
    ).facts
    causes = [fact for fact in facts if fact.role == "cause"]
    assert expected_cause in " ".join(fact.render(include_data=True) for fact in causes)
    assert all(not fact.render("zh").isascii() for fact in causes)
    fixes = [fact.fix.source for fact in causes if fact.fix]
    assert bool(fixes) == (expected_fix is not None), fixes
    for fixed_source in fixes:
        assert expected_fix in fixed_source
        assert [output for output in kernel_runner.run(fixed_source)["outputs"] if "ename" in output] == []


def test_operands_on_the_user_line_are_not_blamed_for_an_error_inside_a_library(get_saved_facts):
    source = "df['city'].apply(len)"
    frames = (
        f"Cell In[2], line 1\n----> 1 {source}\n",
        "File /env/site-packages/pandas/core/apply.py:9, in map_array()\n----> 9 return func(value)\n",
    )
    output = build_error("TypeError", "object of type 'float' has no len()", *frames)
    assert "`len` is" not in get_saved_facts([build_cell(source, output, execution_count=2)])


@pytest.mark.parametrize(
    "source",
    [
        "t = [1]\nfor t in (0.5, 2.0):\n    if t:\n        t[0]",
        "for t in 'ab':\n    pass\nfor t in (0.5, 2.0):\n    pass\nt[0]",
        "import statistics as st\nst.meen([1])",
    ],
)
def test_name_that_is_used_as_intended_is_not_reported_as_replaced(get_executed_facts, source):
    assert "replaced" not in get_executed_facts(source)
