"""The parts of a formula that have the same shape, so that their parameters may trade places."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from bayesgui.model.formula.expression import Node, walk

Part = tuple[str, ...]
Operands = dict[Node, list[tuple[Node, str]]]

_CHAINS = {"+": "+", "-": "+", "neg": "*", "*": "*", "/": "*", "min": "min", "max": "max"}


def alike_terms(mean: Node, free: Sequence[str]) -> list[list[Part]]:
    """Classes of alike parts, each part as its own free parameters in corresponding order.

    Numbers, fixed parameters and signs are ignored, so a swap need not leave the value unchanged.
    """
    return [list(parts) for parts in _classes(mean, tuple(free))]


@lru_cache(maxsize=64)
def _classes(mean: Node, free: tuple[str, ...]) -> list[list[Part]]:
    nodes = walk([mean])
    operands = _operands(nodes)
    used = {operand for each in operands.values() for operand, _ in each}
    chains = [n for n in nodes if n.op in _CHAINS and (n is mean or n in used)]
    classes: list[list[Part]] = []
    # The second look sees only how x enters: a line of fixed width is then like one of free width.
    for telling in ({"x", *free}, {"x"}):
        shapes, ways = _shapes(nodes, operands, telling, set(free))
        for chain in chains:
            groups = defaultdict(list)
            for operand, role in operands[chain]:
                if shapes[operand] and ways[operand]:
                    groups[role, shapes[operand]].append(_places(ways[operand]))
            for group in groups.values():
                for parts in _own_parameters(group):
                    _include(classes, parts)
    return classes


def _operands(nodes: list[Node]) -> Operands:
    """Each node's arguments, with their roles. A sum of sums is one sum, and so for products."""
    found: Operands = {}
    for node in nodes:
        found[node] = []
        for k, arg in enumerate(node.args):
            role = "/" if (node.op, k) == ("/", 1) else _CHAINS.get(node.op, f"{node.op}{k}")
            if node.op in _CHAINS and _CHAINS.get(arg.op) == _CHAINS[node.op]:
                flipped = {"*": "/", "/": "*"} if role == "/" else {}
                found[node] += [(inner, flipped.get(its, its)) for inner, its in found[arg]]
            else:
                found[node].append((arg, role))
        found[node] = list(dict.fromkeys(found[node]))
    return found


def _shapes(
    nodes: list[Node], operands: Operands, telling: set[str], free: set[str]
) -> tuple[dict[Node, int], dict[Node, dict[str, int]]]:
    """Numbers that are equal for equal shapes (0: it holds no telling name), and for equal ways
    from a node down to each of its free parameters."""
    numbers: dict[object, int] = {(): 0}
    shapes: dict[Node, int] = {}
    ways: dict[Node, dict[str, int]] = {}

    def numbered(key: object) -> int:
        return numbers.setdefault(key, len(numbers))

    for node in nodes:
        shaped = sorted((role, shapes[arg]) for arg, role in operands[node] if shapes[arg])
        # Adding or multiplying by something shapeless leaves a shape as it was.
        passed_on = len(shaped) == 1 and shaped[0][0] in ("+", "*")
        if node.name in telling:
            shapes[node] = numbered(node.name in free)
        else:
            shapes[node] = shaped[0][1] if passed_on else numbered(tuple(shaped))
        steps = defaultdict(list)
        for arg, role in operands[node]:
            for name, way in ways[arg].items():
                direct = passed_on and shapes[arg]
                steps[name].append(way if direct else numbered((role, shapes[arg], way)))
        ways[node] = {node.name: 0} if node.name in free else {}
        for name, each in steps.items():
            ways[node][name] = each[0] if len(each) == 1 else numbered(frozenset(each))
    return shapes, ways


def _places(ways: dict[str, int]) -> dict[tuple[int, int], str]:
    """Names that enter in the same way are told apart by their order."""
    seen: Counter[int] = Counter()
    places = {}
    for name, way in ways.items():
        places[way, seen[way]] = name
        seen[way] += 1
    return places


def _own_parameters(group: list[dict[tuple[int, int], str]]) -> Iterator[list[Part]]:
    common = [place for place in group[0] if all(place in places for places in group)]
    rows = list(dict.fromkeys(tuple(places[place] for place in common) for places in group))
    yield _unshared(rows)
    # Parts that share a parameter with only some others move together: a line in two data sets.
    for column in zip(*rows, strict=True):
        bundles: dict[str, Part] = defaultdict(tuple)
        for name, row in zip(column, rows, strict=True):
            bundles[name] += row
        joined = [tuple(dict.fromkeys(bundle)) for bundle in bundles.values()]
        if len(joined) < len(rows) and len(set(map(len, joined))) == 1:
            yield _unshared(joined)


def _unshared(rows: list[Part]) -> list[Part]:
    uses = Counter(name for row in rows for name in row)
    own = [column for column in zip(*rows, strict=True) if all(uses[n] == 1 for n in column)]
    return list(zip(*own, strict=True))


def _include(classes: list[list[Part]], parts: list[Part]) -> None:
    """Classes that swap the same names are one: the sine and the cosine of each frequency."""
    if len(parts) < 2:
        return
    for known in classes:
        partners = [[part for part in parts if set(part) & set(old)] for old in known]
        if len(known) == len(parts) and all(len(each) == 1 for each in partners):
            pairs = zip(known, partners, strict=True)
            merged = [tuple(dict.fromkeys(old + new)) for old, (new,) in pairs]
            if len(set(map(len, merged))) == 1 and _unshared(merged) == merged:
                known[:] = merged
                return
    if parts not in classes:
        classes.append(parts)
