"""Find the settings of a notebook, and the assertions that depend on them, by reading its code.

A setting is an assignment or a `return` whose comment suggests another value:

    windows = [8, 32, 64, 80]  # try [4, 16, 32, 64]
    layer = 11  # counted from 0; try 20
"""

import ast
import io
import re
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

SUGGESTION = re.compile(r"# (?:[^;]*; )?try (.+)")
HOLDS_ALWAYS = "# for any settings"
CHANGING_METHODS = {"add", "append", "extend", "insert", "pop", "remove", "setdefault", "update", "write"}
FUNCTIONS = (ast.FunctionDef, ast.Lambda, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Setting:
    "The `lines` of a statement in cell number `cell`, and that statement with the suggested value."

    cell: int
    lines: range
    edited: str


def comments_of(source: str) -> dict[int, str]:
    "The comment of each line that has one."
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    return {token.start[0]: token.string for token in tokens if token.type == tokenize.COMMENT}


def lines_of(node: ast.stmt) -> range:
    return range(node.lineno, node.end_lineno + 1)


def settings_of(cells: Sequence[str]) -> list[Setting]:
    "Every setting in the code `cells`. A `ValueError` names a suggestion that cannot be used."
    settings = []
    for cell, source in enumerate(cells):
        statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Assign | ast.Return)]
        for line, comment in comments_of(source).items():
            suggestion = SUGGESTION.fullmatch(comment)
            if not suggestion:
                continue
            statement = next((each for each in statements if line in lines_of(each)), None)
            if statement is None:
                raise ValueError(f"`{comment}` must follow an assignment or a return")
            as_written = ast.unparse(statement)
            try:
                statement.value = ast.parse(suggestion[1], mode="eval").body
            except SyntaxError:
                raise ValueError(f"`{comment}` must suggest one Python expression") from None
            if ast.unparse(statement) == as_written:
                raise ValueError(f"`{comment}` suggests the value that is there already")
            settings.append(Setting(cell, lines_of(statement), " " * statement.col_offset + ast.unparse(statement)))
    return settings


def edited(cells: Sequence[str], settings: Sequence[Setting]) -> list[str]:
    "`cells`, with each of `settings` at its suggested value."
    lines = [source.split("\n") for source in cells]
    for setting in settings:
        for number in setting.lines:
            lines[setting.cell][number - 1] = ""
        lines[setting.cell][setting.lines.start - 1] = setting.edited
    return ["\n".join(each) for each in lines]


def misplaced(cells: Sequence[str], settings: Sequence[Setting]) -> Iterator[str]:
    "The settings that come after their cell's work has begun. Imports and literal constants are no work."
    for cell, source in enumerate(cells):
        starts = {setting.lines.start for setting in settings if setting.cell == cell}
        has_begun = False
        for statement in ast.parse(source).body:
            if statement.lineno in starts:
                if has_begun:
                    yield source.split("\n")[statement.lineno - 1]
            elif not isinstance(statement, ast.Import | ast.ImportFrom) and not is_constant(statement):
                has_begun = True


def is_constant(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Assign):
        return False
    return not any(isinstance(node, ast.Call) for node in ast.walk(statement.value))


def names_read(node: ast.AST) -> set[str]:
    "The global names that `node` reads."
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    names = set().union(*map(names_read, ast.iter_child_nodes(node)))
    if isinstance(node, FUNCTIONS + COMPREHENSIONS):
        for inner in ast.walk(node):
            if isinstance(inner, ast.arg):
                names.discard(inner.arg)
            elif isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Store):
                names.discard(inner.id)
    return names


def names_bound(node: ast.AST) -> set[str]:
    "The global names that `node` gives a new value."
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    if isinstance(node, FUNCTIONS + COMPREHENSIONS):
        return set()
    return set().union(*map(names_bound, ast.iter_child_nodes(node)))


def names_changed(statement: ast.stmt) -> set[str]:
    "The names whose value `statement` changes in place, as `errors[name] = 1` and `errors.append(1)` do."
    if isinstance(statement, ast.Assign):
        targets = [target for target in statement.targets if isinstance(target, ast.Subscript | ast.Attribute)]
    elif isinstance(statement, ast.AugAssign):
        targets = [statement.target]
    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        method = statement.value.func
        targets = [method] if isinstance(method, ast.Attribute) and method.attr in CHANGING_METHODS else []
    else:
        targets = []
    names = set()
    for target in targets:
        while isinstance(target, ast.Subscript | ast.Attribute | ast.Call):
            target = target.func if isinstance(target, ast.Call) else target.value
        if isinstance(target, ast.Name):
            names.add(target.id)
    return names


def is_assertion(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return bool(re.search(r"\b(test|assert)_\w+$", ast.unparse(node.value.func)))
    return isinstance(node, ast.Assert)


class Dependencies:
    "Follows a notebook statement by statement, and keeps track of the names whose values depend on a setting."

    def __init__(self) -> None:
        self.dependent: set[str] = set()
        self.functions: dict[str, set[str]] = {}  # the globals that each function reads when it is called
        self.faults: list[str] = []

    def follow_cell(self, source: str, setting_lines: set[int]) -> None:
        self.source = source
        self.setting_lines = setting_lines
        self.excused_lines = {line for line, comment in comments_of(source).items() if comment == HOLDS_ALWAYS}
        for statement in ast.parse(source).body:
            self.follow(statement, set())

    def causes(self, node: ast.AST) -> set[str]:
        "The dependent names that `node` reads, itself or through the functions that it names."
        waiting = names_read(node)
        seen = set()
        while waiting:
            name = waiting.pop()
            seen.add(name)
            waiting |= self.functions.get(name, set()) - seen
        return seen & self.dependent

    def bind(self, names: set[str], is_dependent: bool) -> None:
        for name in names:
            self.functions.pop(name, None)
        if is_dependent:
            self.dependent |= names
        else:
            self.dependent -= names

    def follow(self, statement: ast.stmt, around: set[str]) -> None:
        "`around` has the dependent names that decide whether `statement` runs, and how often."
        if isinstance(statement, ast.For | ast.While | ast.If | ast.With | ast.Try | ast.ExceptHandler):
            self.follow_block(statement, around)
        else:
            self.follow_simple(statement, around | self.causes(statement))

    def follow_block(self, block: ast.stmt, around: set[str]) -> None:
        children = list(ast.iter_child_nodes(block))
        body = [child for child in children if isinstance(child, ast.stmt | ast.ExceptHandler)]
        heading = [child for child in children if child not in body]
        causes = around.union(*map(self.causes, heading))
        self.bind(set().union(*map(names_bound, heading)), bool(causes))
        for statement in body:
            self.follow(statement, causes)

    def follow_simple(self, statement: ast.stmt, causes: set[str]) -> None:
        for node in ast.walk(statement):
            if causes and is_assertion(node) and self.excused_lines.isdisjoint(lines_of(node)):
                text = self.source.split("\n")[node.lineno - 1].strip()
                self.faults.append(f"`{text}` depends on a setting, through {', '.join(sorted(causes))}")
        has_setting = not self.setting_lines.isdisjoint(lines_of(statement))
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            self.bind({statement.name}, has_setting)
            self.functions[statement.name] = names_read(statement)
            return
        changed = names_changed(statement)
        self.bind(names_bound(statement) - changed, has_setting or bool(causes))
        if causes:
            self.dependent |= changed


def dependent_assertions(cells: Sequence[str], settings: Sequence[Setting]) -> list[str]:
    "The assertions that read a setting, or anything that was computed from one."
    dependencies = Dependencies()
    for cell, source in enumerate(cells):
        dependencies.follow_cell(source, {setting.lines.start for setting in settings if setting.cell == cell})
    return dependencies.faults
