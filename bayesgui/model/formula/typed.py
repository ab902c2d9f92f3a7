"""A formula as one would type it, for a message."""

from bayesgui.model.formula.expression import Node, walk
from bayesgui.model.formula.parser import written_name

_SUM, _PRODUCT, _POWER, _ATOM = range(4)


def typed(root: Node) -> str:
    done: dict[Node, tuple[str, int]] = {}

    def part(node: Node, least: int = _SUM) -> str:
        text, binding = done[node]
        return text if binding >= least else f"({text})"

    for node in walk([root]):
        first, last = (node.args[0], node.args[-1]) if node.args else (node, node)
        match node.op:
            case "name":
                done[node] = node.name, _ATOM
            case "number":
                done[node] = typed_number(node.value), _SUM if node.value < 0 else _ATOM
            case "+":
                done[node] = f"{part(first)} + {part(last)}", _SUM
            case "-":
                done[node] = f"{part(first)} − {part(last, _PRODUCT)}", _SUM
            case "neg":
                done[node] = f"−{part(first, _POWER)}", _PRODUCT
            case "*" | "/":
                done[node] = f"{part(first, _PRODUCT)}{node.op}{part(last, _POWER)}", _PRODUCT
            case "^":
                done[node] = f"{part(first, _ATOM)}^{part(last, _ATOM)}", _POWER
            case "vector":
                done[node] = written_name(first.name), _ATOM
            case "held" | "take":
                done[node] = done[first]
            case "log_add_exp":
                done[node] = f"log(exp({part(first)}) + exp({part(last)}))", _ATOM
            case function:
                done[node] = f"{function}({', '.join(map(part, node.args))})", _ATOM
    return done[root][0]


def typed_number(value: float) -> str:
    return "−" * bool(value < 0) + f"{abs(value):.12g}"
