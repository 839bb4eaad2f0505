"""Static dataflow analysis of a notebook. Nothing here runs the user's code.

A rule gets the graph as `context.graph` (document order) or `context.graph.executed` (what ran, in
execution order), and values from `context.resolver`. Cells with equal source share their AST, so a node is
always passed together with its `Statement`.

Find statements:

    statement = graph.find_statement(cell, node_or_line)
    graph.statements                    # module scope, including those inside `if`, `for`, `with` and `try`
    graph.all_statements                # also function bodies, where `statement.scope` is the `def`
    statement.cell, .line, .node, .source, .definitions, .uses, .deletions, .get_assigned_value("df")

Match operations, not spellings. `df.drop("a", axis=1)` and `df.drop(columns=["a"])` both match:

    for operation in graph.get_operations(statement):
        if operation.name == "pandas.DataFrame.drop":
            labels = operation.get_labels("columns")

    a @ b, np.dot(a, b), a.dot(b)       operator.matmul                 left, right
    a + b, a == b, a & b                operator.add, .eq, .and_        left, right
    a.merge(b), pd.merge(a, b)          pandas.merge                    left, right, on, ...
    df.a, df["a"]                       pandas.DataFrame.__getitem__    key; `receiver` is df
    df.iloc[2]                          pandas.DataFrame.iloc           key; `receiver` is df
    scaler.fit(X)                       sklearn.preprocessing.StandardScaler.fit    X, y
    unknown.fit(X)                      ?.fit                           X, y
    clean(df)                           __main__.clean                  `function` is the `def` statement

`operation.tags` says what it does ("pure", "mutates", "fit", "split", ...), and
`load_tables().get_tags(operation.receiver_type)` what the receiver is ("scaler", "classifier", ...).
`libraries/operations.toml` lists the tags. `libraries.find_api_change` looks up removed APIs, and
`load_tables().import_aliases` maps `plt` to its module.

Follow values:

    graph.find_reaching_definitions(statement, "df")    # nearest first; `find_definition` returns one
    graph.find_reaching_mutations(statement, "df")      # `graph.get_mutations(statement)` has the details
    graph.get_definitions("df"), graph.get_uses("df")   # anywhere in the notebook
    graph.compute_backward_slice(statement, ["df"]), graph.compute_forward_slice(statement)
    graph.unknown_definitions                           # after `%run` or `import *`, any name may exist

Describe values. A kernel value is returned only if the variable has not changed since the statement ran:

    value, source = resolver.resolve(statement, node)   # or None; `get_value` omits the source
    resolver.get_columns(statement, node)               # all of them, or None
    resolver.get_operations(statement)                  # also uses the kernel's types

The locals of a function that raised are in the exception's frames, not in the resolver.
"""

from .graph import NotebookGraph
from .operation import Operation
from .statement import Statement
from .summary import Mutation

__all__ = ["Mutation", "NotebookGraph", "Operation", "Statement"]
