"""Every small slip that can be made in a function's source, one at a time."""

import ast
import copy

OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Eq: [ast.NotEq, ast.LtE],
}
PAIRS = "min max", "minimum maximum", "sum mean", "mean max", "ptp max", "std var", "zeros ones"
NAMES = dict(pair.split() for pair in PAIRS) | dict(pair.split()[::-1] for pair in PAIRS[:2])


def mutants(source):
    """Pairs of what was changed, as "old -> new", and the changed source."""
    for place, node in enumerate(ast.walk(ast.parse(source))):
        for slip in slips(node):
            tree = ast.parse(source)
            Replace(list(ast.walk(tree))[place], slip).visit(tree)
            yield f"{ast.unparse(node)} -> {ast.unparse(slip)}", ast.unparse(tree)


def slips(node):
    def changed(**fields):
        twin = copy.deepcopy(node)
        vars(twin).update(fields)
        return twin

    match node:
        case ast.BinOp(left, op, right):
            return [left, right, *(changed(op=new()) for new in OPERATORS.get(type(op), []))]
        case ast.AugAssign(op=op):
            return [ast.Pass(), *(changed(op=new()) for new in OPERATORS.get(type(op), []))]
        case ast.Compare(ops=[op]):
            return [changed(ops=[new()]) for new in OPERATORS.get(type(op), [])]
        case ast.UnaryOp(operand=operand) | ast.Call(args=[operand]):
            return [operand]
        case ast.Constant(value) if type(value) in (int, float):
            return [ast.Constant(value + 1), ast.Constant(value - 1)]
        case ast.Name(id=name) if name in NAMES:
            return [changed(id=NAMES[name])]
        case ast.Attribute(attr=name) if name in NAMES:
            return [changed(attr=NAMES[name])]
    return []


class Replace(ast.NodeTransformer):
    def __init__(self, old, new):
        self.old, self.new = old, new

    def visit(self, node):
        return self.new if node is self.old else self.generic_visit(node)
