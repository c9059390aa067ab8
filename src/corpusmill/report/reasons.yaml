# Each reason of a ledger in words. In a list, the words are followed by the settings that are its limits.

# Filters
above_max: [a value is over its limit, max]
backward_score: [among the worst by the backward model's score, drop_worst]
bad_words: [has a listed word or phrase, drop_bad_words]
below_min: [a value is under its limit, min]
clipped: [too much of its audio is clipped, max_clipping]
contaminated: [shares a run of words with a held-out text, decontaminate]
dissimilar: [its sides differ in meaning, min_similarity]
duplicate: repeats an earlier record
empty: a text is empty
identical: both sides are the same
in_no_part: [in no part of the split, split]
leaked: also in a dev or test corpus
length: [too short or too long, min_words, max_words]
misaligned: its sides do not translate each other
near_duplicate: nearly repeats an earlier record
not_a_number: [no number where a limit needs one, min, max]
not_returned: not returned by your command
not_sampled: [not in the sample, sample]
ratio: [one side is too many times as long as the other, max_ratio]
silent: [too much of its audio is silent, max_silence]
too_fast: [has too much text for its audio, max_characters_per_second]
too_long: [lasts too many seconds, max_duration]
too_many_tokens: its text has more tokens than the model can write
too_short: [lasts too few seconds, min_duration]
too_short_for_ctc: [too few frames for its text, stride, speeds]
too_slow: [has too little text for its audio, min_characters_per_second]
unknown_character: has a character that is not among the labels
wrong_language: [in another language, languages, src, trg]

# The rules of `drop_low_quality`
bullet_lines: nearly every line starts with a bullet
curly_brackets: has a curly bracket, as code does
ellipses: has too many ellipses
ellipsis_lines: too many lines end in an ellipsis
few_alphabetic_words: too many words have no letter
few_sentences: has too few sentences
few_stop_words: lacks the commonest words of English
hash_signs: has too many hash signs
javascript_notice: is largely a notice about JavaScript
long_words: is largely words of over 1,000 letters
lorem_ipsum: has placeholder text
no_terminal_punctuation: is mostly not finished sentences
policy_notice: is largely a notice about cookies or terms of use
repeated_10grams: repeats too many runs of ten words
repeated_5grams: repeats too many runs of five words
repeated_6grams: repeats too many runs of six words
repeated_7grams: repeats too many runs of seven words
repeated_8grams: repeats too many runs of eight words
repeated_9grams: repeats too many runs of nine words
repeated_line_characters: too much of its text is in repeated lines
repeated_lines: too many lines are repeated
short_lines: is mostly lines of under five words
top_2gram: too much of it is one run of two words
top_3gram: too much of it is one run of three words
top_4gram: too much of it is one run of four words
word_count: has too few or too many words
word_length: its words are too short or too long on average

# Files and their formats
above_header: stands above the header
alignment_empty: no word is aligned
alignment_invalid: its alignment cannot be read
alignment_out_of_range: its alignment points past the sentence
ambiguous_side: two texts match one language
duplicate_id: repeats an earlier id
empty_article: an article without text, such as a redirect
invalid_answers: its answers are not a list of texts
invalid_context: one of its passages cannot be read
invalid_json: is no JSON object
invalid_label: its label is missing or unknown
invalid_options: its options cannot be read
invalid_quoting: its quotes break CSV's rules
invalid_utf8: is not UTF-8
joined_lines: is several lines, joined by carriage returns
metadata: is about a talk, and not of it
missing_article: has no article
missing_question: has no question
missing_questions: has no questions
missing_side: lacks one of the languages
missing_text: has no text
no_context: has only one word
no_positive: has no positive passage
no_reference: has no reference translation
not_text: a cell holds something other than text
other_languages: is a unit of other languages
repeated_header: repeats the header
test_suite: belongs to a test suite
unequal_lists: its questions, options and answers differ in number
wrong_width: has too many or too few columns

# Audio
audio_empty: its file holds no audio
audio_missing: its audio file is missing
audio_out_of_range: its audio has a sample far beyond full scale
audio_truncated: its audio is cut short
audio_unreadable: its audio cannot be decoded
command_failed: the command that makes its audio failed
invalid_segment: its start, end or channel is impossible
missing_audio_filepath: names no audio
missing_segment: has no segment
repeated_caption: repeats the caption before it
transcript_missing: its transcript file is missing
transcript_unreadable: its transcript file cannot be read

# Repairs
carriage_return: carriage return replaced
control_character: control character replaced
edited: edited by your code
html_entity: HTML entity unescaped
line_separator: line break replaced
markup: markup removed
normalised: text normalised
split_long_document: long document split
tab: tab replaced
wrong_duration: duration corrected
