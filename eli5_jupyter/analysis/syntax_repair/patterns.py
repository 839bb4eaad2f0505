"""Syntax errors that a regular expression on the failing line identifies."""

import keyword

_KEYWORD = "|".join(keyword.kwlist)
_NAME = rf"(?!(?:{_KEYWORD})\b)[^\W\d]\w*"
_STRING = r"""(?:'_*'|"_*")"""
_PAIRS = rf"((?:{_STRING}|\w+) *:[^][(){{}}]*)"

# A pattern on the masked line, its replacement and the key of the message, in order of likelihood. A key that
# starts with "?" marks a replacement that only confirms the diagnosis, and is not offered as a fix.
SUBSTITUTIONS = (
    (r"(?:(?<=^)|(?<=[\s:]))print +([^\s(=].*)", r"print(\1)", "print_statement"),
    (r"""\bprint(f?["'].*)""", r"print(\1)", "print_statement"),
    (r"\belse +if\b|\belseif\b|\belsif\b", "elif", "other_language"),
    (r"\belse(?= +[^\s:].*:$)", "elif", "else_condition"),
    (r"\belif(?= *:)", "else", "elif_without_condition"),
    (r"\bcatch\b", "except", "other_language"),
    (r"\b(?:function|func|fn)(?= +\w+ *\()", "def", "other_language"),
    (r"\bforeach\b|\bfor each\b", "for", "other_language"),
    (r"\bthrow\b", "raise", "other_language"),
    (r"\bdef(?=_\w+\()", "def ", "missing_space"),
    (r"\b(?:let|var|const|new|int|float|double|[Ss]tring) +(?=[^\W\d])", "", "declaration"),
    (r" +(?:then|do) *:?$", ":", "block_word"),
    (r" *\{$", ":", "?block_brace"),
    (r" *&& *(?=.*:$)", " and ", "other_language"),
    (r" *\|\| *(?=.*:$)", " or ", "other_language"),
    (r" *&& *", " and ", "?doubled_operator"),
    (r" *\|\| *", " or ", "?doubled_operator"),
    (r"===|= +=", "==", "other_language"),
    (r"!==|<>|=!|! +=|~=|\bnot *==?", "!=", "other_language"),
    (r"=>|> +=", ">=", "other_language"),
    (r"=<|< +=", "<=", "other_language"),
    (r"\bis +not +in\b", "not in", "other_language"),
    (r"\bis +in\b", "in", "other_language"),
    (r"\bis +(==|!=|[<>]=?)", r"\1", "other_language"),
    (r"(?<!\bis )(?<=[\w)\]] )not +(?!in\b)(?=[\w'\"])", "!= ", "?not_as_comparison"),
    (r"!(?=[\w(])", "not ", "?negation"),
    (r"(?<=[\w)\] ])\.([*/])", r"\1", "other_language"),
    (r"/\*.*\*/", "#", "?other_language"),
    (r"(?<=\w) *: +=", " =", "other_language"),
    (r"^(\s*from [\w.]+) (?!import\b)", r"\1 import ", "missing_import_keyword"),
    (r"^(\s*(?:from .* )?import .*), *$", r"\1", "trailing_comma"),
    (r"(?<=\d) +(?=\d)(?=[\d. ]*\])", ", ", "numbers_without_commas"),
    (r"\+\+", " += 1", "other_language"),
    (r"--$", " -= 1", "other_language"),
    (r"([-+*/]) +=", r"\1=", "other_language"),
    (r"(?<![\w)\]] )(?<![\w)\]])//", "#", "other_language"),
    (r"\b(and|or) +(?:[<>]=?|[=!]=)", r"\1", "?missing_left_operand"),
    (r"\bimport +(\w+(?:, *\w+)*) +from +([\w.]+)", r"from \2 import \1", "import_order"),
    (r"^(\s*import +[\w.]+) +(?!as\b)(?:\w+ +)?(\w{2,3})$", r"\1 as \2", "import_alias"),
    (r"\b(import +[\w., ]*\w) +(?!as\b)(?<!\bas )(\w+)", r"\1, \2", "?import_separator"),
    (r"(?<=\bimport )\w+(?:-\w+)+|(?<=\bfrom )\w+(?:-\w+)+", "module", "?hyphenated_module"),
    (r"\b(with +.*\)) +(\w+)(?= *:)", r"\1 as \2", "missing_as"),
    (r"(?<=except )(\w+),? +(?!as\b)(\w+)(?= *:)", r"\1 as \2", "missing_as"),
    (r"(?<![\w.])0+([1-9]\d*)(?![-/:\d])", r"\1", "leading_zero"),
    (r"(?<![\w.])\d+[-/:]\d+(?:[-/:]\d+)?", "0", "?unquoted_date"),
    (r"(?<=\bdef )(\w+)(?= *:)", r"\1()", "missing_parameters"),
    (r"(?:(?<=\bdef )|(?<=\bclass ))(\w+)(?:[- ]\w+)+(?= *[(:])", r"\1", "?invalid_definition_name"),
    (r"(?<=\bfor )(\w+) +(?:of +|= *)?(?!in\b)(?=[\w\[(])", r"\1 in ", "missing_in"),
    (r"(?<=\bfor )(?=range\(|in )(?:in )?", "_ in ", "?missing_loop_variable"),
    (r"\bfor *\(.*;.*;.*\)", "for _ in ()", "?c_style_loop"),
    (r"(?<=[\w)\]] )(?<!\bfor )(?<!\bif )(\w+ in )(?=.*[])}])", r"for \1", "missing_for"),
    (r"(\bfor .* in .* if .*) else [^])}]*", r"\1", "?else_in_filter"),
    (r"(\blambda[^:]*: *)return ", r"\1", "return_in_lambda"),
    (r"(\blambda[^:]*: *)if [^:]*:.*else *:?", r"\1", "?statement_in_lambda"),
    (r"\?([^:]*):", r"if \1 else", "?ternary"),
    (r"(?<=[\w)\]])\.(?=[\[(])", "", "dot_before_bracket"),
    (r"(?<=[^\W\d]|[)\]])\.(\d\w*)", r"['\1']", "?numeric_attribute"),
    (r"(?<=[\w)\]])\$(\w+)", r"['\1']", "?r_column"),
    (r"%>%|%in%", "|", "?r_operator"),
    (r"\$(?=\d)", "", "symbol_in_number"),
    (r"(?<=\d) *%(?= *(?:[,):\]*/+]|$))", " / 100", "?percent_sign"),
    (rf"\[{_PAIRS}\]|(?<![\w)\]])\({_PAIRS}\)", r"{\1\2}", "dict_brackets"),
    (rf"(?<=[=(])({_STRING} *:[^][(){{}}=]*)(?=\))", r"{\1}", "dict_brackets"),
    (rf"(?:(?<=[{{,])|^)(\s*{_STRING}) +(?=[\w'\"\[({{])", r"\1: ", "missing_dict_colon"),
    (r"(?<=[(,=])[ ]*(?:[A-Za-z]:[/\\]|https?://|\.{0,2}/|~/)[^,()]*", "''", "?unquoted_path"),
    (rf"(?<=[(,])( *){_STRING}(?= *=[^=])", r"\1name", "?quoted_keyword"),
    (rf"^(\s*{_NAME} *=[^=(\[]*), *(?={_NAME} *=[^=])", r"\1; ", "two_assignments"),
    (r"\\ +$", r"\\", "space_after_backslash"),
)

# Errors without a candidate edit: a pattern on the masked line, and the key of the message. They apply only
# if no edit repairs the line.
LINE_PATTERNS = (
    (r"(?i)^\s*select .*\bfrom\b", "sql"),
    (rf"""^\s*def \w+\((?:.*, *)?(?:\d|{_STRING}|\w+[.\[])""", "literal_parameter"),
    (rf"""{_STRING}\w[^"']*{_STRING}""", "inner_quotes"),
    (rf"[(,] *{_NAME}(?: +{_NAME})+ *=[^=]", "keyword_with_space"),
    (rf"^\s*{_NAME}(?: +[^\W\d]\w*,?){{2,}}[.!?:]?$", "prose"),
    (rf"[(\[,=] *{_NAME}(?:,? +{_NAME})* +{_NAME}[!?.]? *(?:[,)\]]|$)", "unquoted_words"),
    (r"[\w)\]] *[-+*/] *[*/] +\w|[\w)\]] *[-+] *[*/]", "adjacent_operators"),
    (r"(?<![=!<>])= *$", "missing_value"),
    (r"(?:\b(?:and|or|not|in)|[<>]=?|[=!]=|[&|]) *:?$", "missing_right_operand"),
    (r"^\s*(?:if|while) *:", "missing_condition"),
    (r"\bimport *$", "missing_import_name"),
    (r"^\s*import .*, *from ", "two_imports"),
)

# Errors that the compiler's message identifies: a pattern on that message, and the key of the cause.
DESCRIPTION_PATTERNS = (
    (r"'(return|yield)' outside function", "outside_function"),
    (r"'(await)' outside async function", "outside_async_function"),
    (r"'(break|continue)' (?:outside|not properly in) loop", "outside_loop"),
    (r"positional argument follows keyword argument()", "positional_after_keyword"),
    (r"parameter without a default follows()", "required_after_default"),
    (r"keyword argument repeated: (\w+)", "repeated_keyword"),
    (r"duplicate (?:argument|parameter) '(\w+)'", "repeated_parameter"),
    (r"expected 'except' or 'finally' block()", "try_without_except"),
    (r"name '(\w+)' is (?:assigned to|used) (?:before|prior to) global", "late_global"),
    (r"name '(\w+)' is parameter and global", "global_parameter"),
    (r"nonlocal declaration not allowed()", "nonlocal_without_function"),
    (r"no binding for nonlocal()", "nonlocal_without_function"),
    (r"f-string: (?:expecting '\}'|single '\}')()", "f_string_brace"),
    (r"f-string: valid expression required()", "f_string_empty"),
    (r"expected 'else' after 'if' expression()", "if_without_else"),
    (r"'elif' block follows an 'else'()", "elif_after_else"),
    (r"Generator expression must be parenthesized()", "bare_generator"),
    (r"cannot assign to (lambda)", "statement_in_lambda"),
    (r"cannot delete (?:literal|function call)()", "delete_target"),
    (r"^lazy .*not allowed (?:inside|in) ()", "nested_lazy_import"),
    (r"^lazy from .*\* is not allowed()", "lazy_star_import"),
)

# The same, for errors that the search has found no edit for.
UNREPAIRED_PATTERNS = (
    (r"closing parenthesis '(.)' does not match|unmatched '(.)'", "unpaired_closing_bracket"),
    (r"'(.)' was never closed", "unpaired_opening_bracket"),
    (r"unterminated .*string()", "unterminated_string"),
    (r"cannot assign to()|illegal expression for augmented assignment", "invalid_target"),
    (r"Perhaps you forgot a comma()", "adjacent_items"),
)
