# The rules of `drop_low_quality`, by the reason that each gives.
limits:
  # Gopher's quality rules (Rae et al. 2021, appendix A.1.1).
  word_count: {measure: words, least: 50, most: 100000}
  word_length: {measure: mean letters in a word, least: 3, most: 10}
  hash_signs: {measure: hash signs for each word, most: 0.1}
  ellipses: {measure: ellipses for each word, most: 0.1}
  bullet_lines: {measure: share of lines that start with a bullet, most: 0.9}
  ellipsis_lines: {measure: share of lines that end in an ellipsis, most: 0.3}
  few_alphabetic_words: {measure: share of words with a letter, least: 0.8}
  few_stop_words: {measure: different stop words, least: 2}

  # Gopher's repetition rules (table A1). A stored line is a paragraph, and the limits for both are the same.
  repeated_lines: {measure: share of lines that repeat an earlier one, most: 0.3}
  repeated_line_characters: {measure: share of characters in repeated lines, most: 0.2}
  top_2gram: {measure: share of letters in the commonest 2-gram, most: 0.2}
  top_3gram: {measure: share of letters in the commonest 3-gram, most: 0.18}
  top_4gram: {measure: share of letters in the commonest 4-gram, most: 0.16}
  repeated_5grams: {measure: share of letters in repeated 5-grams, most: 0.15}
  repeated_6grams: {measure: share of letters in repeated 6-grams, most: 0.14}
  repeated_7grams: {measure: share of letters in repeated 7-grams, most: 0.13}
  repeated_8grams: {measure: share of letters in repeated 8-grams, most: 0.12}
  repeated_9grams: {measure: share of letters in repeated 9-grams, most: 0.11}
  repeated_10grams: {measure: share of letters in repeated 10-grams, most: 0.1}

  # C4's rules for pages (Raffel et al. 2020, section 2.2).
  lorem_ipsum: {measure: times that it says lorem ipsum, most: 0}
  curly_brackets: {measure: opening curly brackets, most: 0}
  few_sentences: {measure: sentences, least: 3}

  # C4 deletes such lines. Documents are never edited here, so these shares are our own.
  policy_notice: {measure: share of characters in lines on cookies or terms of use, most: 0.3}
  javascript_notice: {measure: share of characters in lines that name JavaScript, most: 0.3}
  long_words: {measure: "share of letters in words of over 1,000", most: 0.3}
  short_lines: {measure: share of characters in lines of under 5 words, most: 0.7}
  no_terminal_punctuation: {measure: share of characters in no finished sentence, most: 0.7}

stop_words: [the, be, to, of, and, that, have, with]
bullets: "•‣⁃◦▪▫■□●○▶►·・*-–"
policy_phrases: [terms of use, privacy policy, cookie policy, uses cookies, use of cookies, use cookies]
# Banners are worded in many ways, so a line with "cookie" and one of these also counts. A recipe has none.
banner_words: [site, browser, browsing, consent, accept, preferences, settings, tracking, analytics, third-party]
