import textwrap
from collections import Counter

import pytest

from corpusmill.corpora.filters.quality import LIMITS, measures
from corpusmill.corpora.text.sentences import sentences
from tests.corpora.prose import ARTICLE, CHINESE, GERMAN, THAI, articles, made_up, news

WORDS = ARTICLE.split()
OF_ENGLISH, OF_SENTENCES = {"word_length", "few_stop_words"}, {"no_terminal_punctuation", "few_sentences"}
BANNER = """\
We value your privacy.
This website stores cookies on your device to improve your visit, to show advertisements and count visits.
By clicking Accept, you agree to the storing of all cookies. You can change your mind at any time.
Some of them are needed for the pages to work, and cannot be switched off in our systems."""


def reason(text, language=None):
    return next((limit.reason for limit, value in measures(text, language) if limit.refuses(value)), None)


def with_repeats(length, times, others):
    """Words of five letters in sentences, among which one run of `length` stands so many times."""
    run = made_up(length, seed=99)
    parts = (" ".join([*run, *made_up(others // times, seed)]) for seed in range(times))
    return "Their. Other. The and. " + ". ".join(parts) + "."


FAULTS = {
    "lorem_ipsum": f"{ARTICLE}\nLorem ipsum dolor sit amet.",
    "curly_brackets": f"{ARTICLE}\nif (ready) {{ start(); }}",
    "policy_notice": BANNER,
    "javascript_notice": "Please turn on JavaScript to see this page.\nThank you.",
    "word_count": " ".join(WORDS[:49]),
    "repeated_lines": ARTICLE + "\nReply" * 4,
    "repeated_line_characters": f"{ARTICLE}\n{ARTICLE.splitlines()[2]}",
    "hash_signs": ARTICLE.replace(" the ", " #the ").replace(" has ", " #has "),
    "ellipses": ARTICLE.replace(" the ", "... the ").replace(" has ", "… has "),
    "bullet_lines": textwrap.indent(ARTICLE, "• "),
    "ellipsis_lines": ARTICLE.replace(".\n", "...\n"),
    "few_alphabetic_words": ARTICLE + " " + " ".join(map(str, range(100, 130))),
    "long_words": f"{ARTICLE} {made_up(1, length=1001)[0]}",
    "word_length": " ".join(made_up(60, length=11)),
    "few_stop_words": " the ".join(made_up(60)) + " bathe tooth",
    "no_terminal_punctuation": "\n".join(textwrap.wrap(ARTICLE.replace(".", "").title(), 20)),
    "short_lines": "\n".join(f"{line.capitalize()}." for line in textwrap.wrap(ARTICLE.replace(".", ""), 19)),
    "few_sentences": ARTICLE.replace(".", ",", 3),
    **{f"top_{n}gram": with_repeats(n, 10, others) for n, others in ((2, 60), (3, 110), (4, 190))},
    **{
        f"repeated_{n}grams": with_repeats(n, 10, int(9 * n / (0.205 - n / 100)) - 10 * n)
        for n in range(5, 11)
    },
}


@pytest.mark.parametrize("rule", LIMITS)
def test_each_rule_drops_its_fault(rule):
    assert reason(FAULTS[rule], "en") == rule


@pytest.mark.parametrize(
    ("text", "language"), [(ARTICLE, "en"), (GERMAN, "de"), (CHINESE, "zh"), (THAI, "th")]
)
@pytest.mark.parametrize("is_named", [True, False])
def test_prose_is_kept_and_its_repetition_is_not(text, language, is_named):
    language = language if is_named else None
    assert reason(text, language) is None
    assert reason(" ".join([text.replace("\n", " ")] * 2), language) == "repeated_5grams"
    left_out = LIMITS.keys() - {limit.reason for limit, _ in measures(text, language)}
    assert left_out == (set() if text == ARTICLE else OF_ENGLISH | (OF_SENTENCES if text == THAI else set()))


@pytest.mark.parametrize(
    "text",
    [
        textwrap.fill(ARTICLE, 30),
        ARTICLE.replace("\n", " ").removesuffix(" loft."),
        ARTICLE.replace(".", " .").replace(",", " ,").replace("1740", "1 @,@ 740"),
        f"{ARTICLE}\nRead our privacy policy.",
        ARTICLE.replace("corn", "flour for cookies").replace("Visitors", "Cookie lovers"),
        f"{ARTICLE}\x85\ufffe",
    ],
    ids=["wrapped", "cut off", "tokenised", "footer", "baking", "control characters"],
)
def test_the_form_of_prose_does_not_drop_it(text):
    assert reason(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "",
        "*** --- !!!",
        BANNER,
        f"{GERMAN.splitlines()[0]}\nDiese Seite verwendet Cookies, um Ihnen das beste Angebot zu machen.\n"
        * 2,
        "Buy cheap watches now! " * 30,
        " ".join(made_up(200)),
        "\n".join(f"{name} = load_{name}(path, strict=True)" for name in made_up(40)),
        "便宜手表快来购买！" * 30,
    ],
    ids=["empty", "symbols", "banner", "German banner", "spam", "keywords", "code", "Chinese spam"],
)
def test_junk_is_dropped_where_no_language_is_named(text):
    assert reason(text)


@pytest.mark.parametrize(
    ("lines", "language", "short"),
    [
        (["Contact us now.", "We are open every day."], "en", 15),
        (["Contact us now", "or come and see."], "en", 0),
        (["Ota yhteyttä.", "Palvelemme asiakkaitamme arkipäivisin."], "fi", 13),
        (["联系我们。", "我们每天都在这里为大家服务。"], "zh", 5),
    ],
)
def test_a_line_is_short_by_its_languages_words(lines, language, short):
    values = {limit.reason: value for limit, value in measures("\n".join(lines), language)}
    assert values["short_lines"] == short / len("".join(lines))


def test_real_prose_is_kept(real_data):
    wiki = articles(real_data)
    by_sentence = ["\n".join(sentences(text)) for text in wiki]
    translated = [news(real_data, name) for name in ("src.eng", "ref.deu", "ref.zho-CN")]
    for documents in (wiki, by_sentence, *translated):
        reasons = Counter(map(reason, documents))
        assert reasons[None] >= 0.95 * len(documents), reasons
