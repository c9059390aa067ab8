"""Random damage to a file, of the kinds that get past a parser's first check."""

import re

MARKS = [
    *(bytes([byte]) for byte in b"\0\t\n\r\x0b\x1a\x1f \"'\\/~|,;:.-_#%&*!?@<>[]{}=\x7f\x80\xff"),
    *(
        text.encode()
        for text in ("\ufeff", "\u2028", "\x85", "\xa0", "\uffff", "\U0010ff09", "\u0663", "\u00b2")
    ),
    *rb"\ud800 \udcff \u0000 \U00110000 \n ~nobody ../ &#0; &#xD800; &amp; <![CDATA[ <!--".split(),
    *rb"<tu> </tu> <seg> </seg> <ph> </ph>".split(),
    *rb"&a *a <<: !!int !!set !!binary --- ID3 Xing \data\ \end\ ngram".split(),
    b"\xed\xa0\x80",
    b"\xff\xff\xff\xff",
    b"\0\0\0\0",
]
VALUES = [
    *b"0 -1 1 2 0.5 1e999 1e-999 NaN -Infinity inf null true [] {} [[]] [null] [1] [{}] ~ \"\" '' a".split(),
    b'{"a": 1}',
    b"{a: {b: c}}",
    b'["a", "b"]',
    b"9" * 20,
    b"9" * 400,
    b"9" * 5000,
    b"x" * 300,
    *rb'"~\u0000" "~\ud800" "\u0000" "/" ".." undefined idna utf-7 unicode_escape hex'.split(),
    b"~\0",
    b"~\xff",
]
# A word, a quoted string, or the innermost list or mapping.
VALUE = re.compile(rb'[\w./+-]+|"[^"\n]*"|\[[^][]*\]|\{[^{}]*\}')


def mutated(content, random):
    for _ in range(random.choice([1, 1, 1, 2, 2, 3, 6])):
        content = random.choice(MUTATIONS)(content, random)
    return content


def _place(content, random):
    """Headers are short, and hold most of what is parsed."""
    return random.randint(0, min(len(content), random.choice([64, len(content), len(content)])))


def _insert(content, random):
    at = _place(content, random)
    return content[:at] + random.choice(MARKS) * random.choice([1, 1, 1, 2, 200]) + content[at:]


def _overwrite(content, random):
    at, new = _place(content, random), random.choice([random.randbytes(1), random.choice(MARKS)])
    return content[:at] + new + content[at + len(new) :]


def _remove(content, random):
    at = _place(content, random)
    return content[:at] + content[at + random.choice([1, 1, 4, 20, 100, len(content)]) :]


def _copy(content, random):
    start, at = _place(content, random), _place(content, random)
    return content[:at] + content[start : start + random.randint(1, 60)] + content[at:]


def _change_line(content, random):
    lines = content.splitlines(keepends=True) or [b""]
    lines[random.randrange(len(lines))] = random.choice([b"", random.choice(lines)])
    return b"".join(lines)


def _change_value(content, random):
    if not (found := VALUE.search(content, _place(content, random))):
        return content
    value = random.choice(random.choice([VALUES, VALUES, VALUE.findall(content)]))
    return content[: found.start()] + value + content[found.end() :]


MUTATIONS = [_insert, _insert, _overwrite, _remove, _copy, _change_line, _change_value, _change_value]
