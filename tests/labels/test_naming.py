"""The grammar of answers. Saved models rely on it, so no answer here may change its class."""

import pytest

from adaptive_transfer._labels.naming import Naming
from adaptive_transfer._labels.spelling import gist, label_key, number_in

ANSWERS = {
    "spam": [
        "SPAM",
        " **Spam**. ",
        '"spam"',
        "spam - because it is not ham",
        "Spam (it sells pills)",
        "This message looks like spam.",
        "It isn't ham.",
        "It has 3 links, so spam",
        "spam: 0.9",
        "94% spam",
        "Spam - no doubt",
        "Spam: 81% likely",
        r'{"name": "classify", "arguments": "{\"label\": \"spam\"}"}',
        "Is this spam? Yes. It sells pills.",
        '{"label": "spam", "alternatives": [{"label": "ham", "score": 0.1}]}',
        '{"category": "finance", "is_spam": true, "urgent": false}',
        '{"id": 7, "result": {"label": "spam"}}',
        "spam, confidence 4/5",
        "spam (81%), ham (19%)",
        '[{"label": "spam", "score": 0.63}, {"label": "ham", "score": 0.37}]',
        '{"labels": ["ham", "spam"], "scores": [0.2, 0.8]}',
        '{"finding": "spam", "present": true}',
        '{"label": "spam", "status": "ok"}',
        "Spam (negative tone)",
        '{"label": "spam", "confidence": 0.86}',
        "ham: 48%, spam: 49%",
        "The sender greets a friend, as in ham. Final answer: spam",
        "<think>It could be ham.</think>spam",
        '{"reason": "no sign of ham", "label": "spam"}',
        '```json\n{"label": "spam"}\n```',
    ],
    "ham": [
        "not spam",
        "Not spam.",
        "non-spam",
        "not_spam",
        "Spam: no",
        "Spam: unlikely",
        "Spam - no",
        "Spam (no)",
        "Spam: N",
        "Is this spam? No. It greets a friend.",
        "Spam detected: No\nConfidence: 0.95",
        '{"status": "ok", "is_spam": false}',
        "Spam: not detected. It greets a friend.",
        "Spam: No because it greets a friend",
        "Spam: no evidence",
        '{"spam": "not found"}',
        '{"present": false, "finding": "spam"}',
        '{"label": "ham", "detected": false}',
        "Spam: absent",
        "spam: 2%",
        '{"is_spam": 0}',
        '{"spam": 0.02, "ham": 0.98}',
        "I don't think this is spam.",
        "No signs of spam",
        "Spam not detected",
        '{"spam": false}',
    ],
    None: [
        "I cannot say",
        "spam or ham",
        "I cannot say whether it is spam",
        "It might be spam",
        "I doubt it is spam",
        "It looks like spam but it is not.",
        "Insufficient information to classify as spam",
        "Spam: unknown",
        "Spam: N/A",
        '{"spam": null}',
        "ham: 50%, spam: 50%",
        "spammer",
        "hamster",
        "",
    ],
}


@pytest.mark.parametrize("classes", [["ham", "spam"], ["spam", "ham"]])
@pytest.mark.parametrize("meant", ANSWERS)
def test_an_answer_names_its_class(classes, meant):
    named = dict(enumerate(classes))
    found = {text: named.get(Naming(classes)(text)) for text in ANSWERS[meant]}
    assert found == dict.fromkeys(ANSWERS[meant], meant)


@pytest.mark.parametrize(
    ("classes", "text", "number"),
    [
        (["biased", "not biased"], "Not biased, since it quotes both sides", 1),
        (["biased", "neutral"], "Unbiased", 1),
        (["good", "very good", "bad"], "Very good!", 1),
        (["good", "fair", "bad"], "not good", None),
        ([0, 1], "Yes, it is.", 1),
        (["no", "yes"], "There is no doubt: yes", 1),
        ([1, 2, 3], "Answer: 2", 1),
        ([1, 2, 3], "2.5", None),
        ([1, 2, 3], "3 stars", 2),
        (["low", "high"], "Risk: low. Confidence: high", 0),
        (["low", "high"], '{"risk": "unknown", "confidence": "low"}', None),
        (["C", "C++", "C#"], "c++", 1),
    ],
)
def test_names_that_overlap_or_are_ordinary_words(classes, text, number):
    assert Naming(classes)(text) == number


def test_spellings_of_one_label_share_a_key():
    assert label_key("1.0") == label_key(" 1 ") != label_key("-1")
    assert label_key("1.10") != label_key("1.1")
    assert label_key("A*") != label_key("A") == label_key("*a*")


@pytest.mark.parametrize(
    "text",
    [
        "0.25",
        "25%",
        "Probability: 0.25",
        "About 0.25.",
        "It has 3 rooms. Answer: 0.25",
        '{"score": 0.25}',
    ],
)
def test_an_answer_gives_its_number(text):
    assert number_in(text) == 0.25


def test_of_several_chances_the_highest_names_its_class():
    assert Naming(["a", "b", "c"])('{"a": 0.3, "b": 0.45, "c": 0.25}') == 1
    assert list(map(Naming(["a", "b", "c"]), ["b: 0.43", "b: 0.1"])) == [1, None]


@pytest.mark.parametrize(
    ("answer", "aside"),
    [
        ('"risk": "high"', '"confidence": 0.8'),
        ('"risk": "high"', '"score": 0.8'),
        ('"price": 224000', '"reason": "3 bedrooms"'),
        ('"price": 224000', '"currency": "USD"'),
        ('"price": 224000', '"status": "ok"'),
        ('"price": 224000', '"range": {"min": 1, "max": 2}'),
        ('"predicted_price": 224000', '"lower_bound": 200000'),
    ],
)
def test_the_order_of_fields_changes_nothing(answer, aside):
    found = {gist(f"{{{one}, {other}}}") for one, other in ((answer, aside), (aside, answer))}
    assert found == {gist(f"{{{answer}}}")}


def test_a_number_may_have_a_heading_or_a_multiple():
    texts = ["Probability of fraud: 37%", "$224k", "1.5 million", "3km"]
    assert list(map(number_in, texts)) == [0.37, 224_000, 1_500_000, None]


def test_a_headed_number_or_a_range_is_read():
    texts = ["Estimated price: $69,500\nConfidence: 80%", "Rating: 4/5. 2 faults.", "$50 - $70"]
    assert list(map(number_in, texts)) == [69_500, 4, 60]


def test_another_fields_yes_or_no_is_not_the_answer():
    answers = {
        '{"label": "repaid", "urgent": false}': None,
        '{"answer": "unknown", "urgent": true}': None,
        '{"answer": true, "urgent": false}': 1,
        '{"will_default": false, "needs_review": true}': 0,
        '{"readmitted": true, "diabetic": true}': None,
    }
    assert {text: Naming([0, 1])(text) for text in answers} == answers


def test_a_confidence_may_come_first():
    assert Naming(["low", "medium", "high"])("Confidence: high\nPriority: low") == 0
