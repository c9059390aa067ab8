"""table.tex: a `table` to \\input. It needs booktabs alone, under any engine, whatever the names in it."""

import re
import unicodedata

from corpusmill.workflow.experiments.summary import Summary
from corpusmill.workflow.experiments.table import DAGGER, Text, notes, scores_table

SPELLINGS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # At the start of a row, the row before would take these.
    "\\": r"$\backslash$",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "±": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "↓": r"$\downarrow$",
    "→": r"$\rightarrow$",
    DAGGER: r"$\dagger$",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    **dict(
        zip(
            "ßæÆœŒøØłŁ",
            (f"{{\\{name}}}" for name in ["ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L"]),
            strict=True,
        )
    ),
}
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
GREEK = re.compile(r"GREEK SMALL LETTER (?!OMICRON)(\w+)")
# pdfLaTeX stops at a letter that it has no font for, so there its code point is shown.
LETTER = r"\providecommand{\anyletter}[2]{\ifdefined\Umathcode #1\else [U+#2]\fi}"


def latex(name: str, summary: Summary) -> str:
    table = scores_table(summary)
    label = re.sub(r"[^A-Za-z0-9.+-]", "-", name)
    lines = [
        r"\centering",
        f"\\begin{{tabular}}{{{'l' * table.labels}{'c' * (len(table.heads) - table.labels)}}}",
        r"\toprule",
        " & ".join(map(_escaped, table.heads)) + r" \\",
        r"\midrule",
        *(" & ".join(map(_set, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        # The short form goes into the list of tables, where \anyletter would not be defined.
        f"\\caption[{label}]{{{' '.join(map(_escaped, notes(summary)))}}}",
        f"\\label{{tab:{label}}}",
    ]
    needs = [LETTER] if any(r"\anyletter" in line for line in lines) else []
    return "\n".join(
        [r"% Needs \usepackage{booktabs}.", r"\begin{table}[t]", *needs, *lines, "\\end{table}\n"]
    )


def _set(text: Text) -> str:
    words = _escaped(text.words)
    if words.startswith("("):  # booktabs' rules take an argument in parentheses too.
        words = f"{{}}{words}"
    return (f"\\textbf{{{words}}}" if text.is_best else words) + r"$^\dagger$" * text.is_significant


def _escaped(text: str) -> str:
    return "".join(map(_spelt, unicodedata.normalize("NFC", text).replace("--", "-\0-"))).replace("\0", "{}")


def _spelt(letter: str) -> str:
    if letter in SPELLINGS or letter.isascii():
        return SPELLINGS.get(letter, letter)
    parts = unicodedata.normalize("NFD", letter)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in ACCENTS:
        return f"\\{ACCENTS[parts[1]]}{{{parts[0]}}}"
    if "\N{GREEK SMALL LETTER ALPHA}" <= letter <= "ω" and (
        greek := GREEK.fullmatch(unicodedata.name(letter))
    ):
        return f"$\\{greek[1].lower().replace('lamda', 'lambda')}$"
    return f"\\anyletter{{{letter}}}{{{ord(letter):04X}}}"
