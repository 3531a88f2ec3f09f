import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from touchstone.errors import Refused
from touchstone.i18n import speaking
from touchstone.pack import Prompt, parse_pack

CITIES = ["Sydney", "Canberra", "Melbourne", "Perth"]
CAPITAL = "What is the capital of Australia?"


def checked(answer, value, task="What is it?", kind="answer", tolerance=0, **keys):
    check = {"type": kind, "value": value, "tolerance": tolerance}
    return Prompt(id="1", prompt=task, checks=[check], **keys).run_checks(answer)[0]


def outcome(*arguments, **keys):
    result = checked(*arguments, **keys)
    return "right" if result.passed else "wrong" if result.sure else "unsure"


def lines(text):
    """An answer on each line; ⏎ stands for a line break within one."""
    return [line.strip().replace("⏎", "\n") for line in text.strip().split("\n")]


CONCLUDE_12 = r"""
    12
    12.
    **12**
    $12.00
    twelve
    Zwölf.
    She has 12 apples left after 3 days.
    After giving away 3 apples, she has 12.
    After 3 days she has 12 apples.
    She has twelve apples after 3 days.
    The 3 children get 12 each.
    Each of the 3 children gets 12 sweets.
    3 boxes hold 12 eggs.
    She makes $12 selling 6 eggs.
    It takes 12 hours to fill 3 tanks.
    15 - 3 = 12
    15 − 3 = 12 apples, which is 2 more than Tom has.
    12 = 6 + 6
    12 (15 - 3)
    12 apples (she had 15 and ate 3)
    It is 12, because she had 15 and ate 3.
    It is 12, not 9.
    Not 9, but 12.
    It isn't 9. It's 12.
    She had 15 and ate 3, leaving 12.
    She had 15, ate 3, so she has 12.
    Tom has 5 and Ann has 7, making 12 in total.
    She started with 15. She ate 3. She has 12.
    She had 15 apples. She gave away 3 and now has 12.
    She has 12 apples. She started with 15 and gave away 3.
    She has 12 apples left.⏎⏎She had 15, and 3 were eaten.
    12. She started with 15 and gave away 3.
    12⏎⏎Explanation: she had 15 apples and ate 3.
    12⏎⏎Working: 5 × 3 = 15, then take away 3.
    **12 apples**⏎⏎1. She buys 3 bags of 5: 3 × 5 = 15⏎2. She eats 3.
    She has **12** apples. First 3 × 5 = 15, and then she eats 3.
    The answer is 12. First, 3 × 5 = 15. Then she eats 3.
    The answer is 12, since 12 + 3 = 15.
    Answer: 12⏎⏎Step 1: 3 × 5 = 15⏎Step 2: 15 − 3 = 12⏎She ate 3 of the 15.
    **Answer:** 12 apples over 3 days
    ### Final Answer⏎⏎$$⏎\boxed{12}⏎$$
    **Final answer:**⏎She has 12 apples after 3 days.
    The final answer is $\boxed{12}$. I hope it is correct.
    \boxed{\text{12 apples}}
    \[ \boxed{x = 12} \]
    First \boxed{15}, and then 15 - 3 = \boxed{12}
    Answer: To find it, we multiply 3 by 5 to get 15. Then 15 - 3 = 12.
    Solution:⏎She buys 3 bags of 5.⏎3 * 5 = 15⏎15 - 3 = 12
    Step 1: 3 × 5⏎Result: 15⏎Step 2: 15 − 3⏎Result: 12
    3*5=<<3*5=15>>15⏎15-3=<<15-3=12>>12⏎#### 12
    3*5=15⏎A: 12
    <answer>12</answer> That took 3 steps.
    {"reasoning": "15 less 3", "answer": 12, "confidence": 0.9}
    ```json⏎{⏎  "answer": "12",⏎  "steps": 3⏎}⏎```
    So he has 15 apples. 15 - 3 = 12.
    15 - 3 = 12. So she has 12 apples. That is from 3 bags of 5.
    Therefore, she earns $12 a day by selling 6 eggs at $2 each.
    Therefore, with 3 bags of 5 apples and 3 eaten, she has 12 apples.
    Thus, the total cost for the 3 books and 2 pens is $12.
    So, 12 of the 15 apples remain.
    15 - 3 = 12. Let me know if you have 1 more question!
    15 - 3 = 12 apples. Would you like 2 more examples?
    She has 12.⏎⏎Note: this assumes that all 15 were ripe.
    x = 12⏎⏎Check: 3 × 12 + 5 = 41 ✓
    3x = 36, so x = 12. Substituting back gives 3(12) + 5 = 41.
    She has 12 apples. If she had eaten 5 instead, she would have 10.
    The answer is 9. Wait, I forgot the last bag. 9 + 3 = 12.
    I first thought the answer is 9, but the correct answer is 12.
    A common wrong answer is 9. She has 12 left.
    The price falls from $15 to $12.
    That is 11.6, which rounds to 12.
    There are 12 months in 1 year.
    12 is the answer, as 15 less 3 shows.
    \begin{align*} x &= 15 - 3 \\ &= 12 \end{align*}
    $\frac{36}{3} = 12$
    The answer is 12.⏎⏎Question: What is 3 + 4?⏎Answer: 7
    The answer is 12. Wait, let me check: 12 + 3 = 15. Yes.
    The result is 12.⏎⏎Step 1: 3 × 5 = 15⏎Step 2: take 3 away.
    She has 12.⏎⏎Working: 3 × 5 = 15, of which 3 are eaten.
    The result is 15. Then take 3 away: 15 - 3 = 12.
    First we get **15** apples. Taking 3 away gives **12**.
    3 × 5 = 15. Let's check how many are left: 15 - 3 = 12.
    12 apples: 5 red and 7 green.
    Adding 5 and 7 gives 12.
    1. She has 12 apples.
    Sie hat nach 3 Tagen noch 12 Äpfel.
    Nach 3 Tagen bleiben ihr 12 Äpfel übrig.
    15 − 3 = 12. Sie hat also 12 Äpfel, nachdem sie 3 gegessen hat.
    Die Antwort lautet 12, denn 3 von 15 sind weg.
    **Ergebnis:** 12 €⏎⏎Rechnung: 3 · 5 € = 15 €, davon gehen 3 € ab.
    Die 3 Hefte kosten zusammen 12,00 Euro.
    36 : 3 = 12
    Es sind 12.⏎⏎Probe: 12 · 3 = 36
    Es sind nicht 9, sondern 12.
    Ein Jahr hat zwölf Monate.
"""


APPLES = "Ann buys 3 bags of 5 apples and eats 3. How many are left?"


@pytest.mark.parametrize("task", [APPLES, "What is it?"])
def test_a_number_is_read_from_the_conclusion_or_left_open(task):
    answers = lines(CONCLUDE_12)
    outcomes = {answer: outcome(answer, 12, task) for answer in answers}
    assert [answer for answer in answers if outcomes[answer] == "wrong"] == []
    assert list(outcomes.values()).count("right") >= 0.7 * len(answers)
    others = (1, 2, 3, 5, 6, 7, 9, 10, 15, 36, 41)
    assert [(answer, n) for answer in answers for n in others if checked(answer, n, task).passed] == []
    assert [outcome(answer, 99, task) for answer in answers].count("wrong") >= 0.95 * len(answers)


NO_CLEAR_NUMBER = r"""
    10, 11, 12 or 13
    12, 13, 14
    10 11 12 13
    12 or 13
    The answer is either 12 or 13.
    It is 12 apples or 13 apples.
    It is 12 (or maybe 13).
    Answer: 12, 13
    \boxed{12} or \boxed{13}
    It could be 12, but it might be 13.
    It is 12. Or maybe 13.
    The answer is 12. Or perhaps 13.
    Possible answers:⏎- 13⏎- 12
    Somewhere between 12 and 13.
    About 12-13.
    12 to 13 days
    Es sind 12 oder 13.
    It is not 12.
    12 is wrong.
    We need 12 + 13
    \boxed{12\pi}
    Is it 12 that you were thinking of?
    She has 12 bags, but I cannot determine the number of apples.
    I do not know.
"""


@pytest.mark.parametrize("answer", lines(NO_CLEAR_NUMBER))
def test_guesses_never_pass(answer):
    assert [checked(answer, value).passed for value in (12, 13)] == [False, False]


@pytest.mark.parametrize("answer", ["12 or 13", "10, 11, 12", "It is 12 (or maybe 13).", "I do not know."])
def test_a_list_of_guesses_is_wrong_and_the_result_says_so(answer):
    assert outcome(answer, 12) == "wrong"
    assert checked(answer, 12).detail.english.startswith("no clear conclusion")


@pytest.mark.parametrize(
    ("task", "answer", "value", "passed_by"),
    [
        ("How many legs has a spider?", "A spider has 8 legs. Insects have 6.", 8, 6),
        (
            "When did the Wall fall?",
            "The Wall fell on November 9, 1989. It had stood for 28 years.",
            1989,
            28,
        ),
        ("In which year did the Berlin Wall fall?", "The Berlin Wall fell on November 9, 1989.", 1989, 9),
        ("Wann fiel die Mauer?", "Die Mauer fiel am 9. November 1989.", 1989, 9),
        ("How many minutes are 3.5 hours?", "3.5 hours is 210 minutes.", 210, 3.5),
        ("What is 15% of 240?", "15% of 240 is 36.", 36, 240),
        ("What is the next number: 3, 6, 12, 24?", "The next number in 3, 6, 12, 24 is 48.", 48, 24),
        ("How cold is it?", "4 - 11 = -7, so it is 7 degrees below zero.", -7, 7),
        ("What is the area?", "7 m × 4 m = 28 m²", 28, 2),
        ("What is it?", "6 + 6 = 12 apples, less 3. So she has 9.", 9, 12),
        ("He had 61 and got 18. How many now?", "He got 18, so 18 + 18 = 36.\nHe has 61 now.", 61, 36),
        ("What is it?", "3/4", 0.75, 3),
        ("What is it?", "The chance is 3/4, or 75%.", 0.75, 4),
        ("What is it?", "The chance is 75%.", 0.75, 7.5),
        ("What is it?", "one hundred and twenty-one", 121, 100),
        ("Was ist es?", "Es sind dreihunderteinundzwanzig.", 321, 300),
    ],
)
def test_the_question_tells_the_result_from_other_numbers(task, answer, value, passed_by):
    assert (checked(answer, value, task).passed, checked(answer, passed_by, task).passed) == (True, False)


@pytest.mark.parametrize("kind", ["answer", "number"])
@pytest.mark.parametrize(
    ("value", "dresses"),
    [
        (4000, [r"\boxed{4,\!000}", r"$4\,000$", "4e3", "４０００", "**€4.000,00**", "4{,}000", "4 000 €"]),
        (4000, [r"4 \times 10^{3}", "4×10³", "4.0E+03", r"\$4,000.00", "4 thousand", "4'000", "EUR 4000"]),
        (0.75, [r"\frac{3}{4}", r"$\dfrac34$", "3/4", "¾", "0,75", ".75", "7.5e-1"]),
        (-1.5, ["−1,5", r"-\frac{3}{2}", "-1 1/2", "-1½", "-$1.50", r"-1\frac{1}{2}"]),
        (2_500_000, ["2.5 million", "2,5 Mio. Euro"]),
    ],
)
def test_a_number_is_read_in_any_dress(kind, value, dresses):
    assert [text for text in dresses if not checked(text, value, kind=kind).passed] == []
    assert [text for text in dresses for part in (3, 10, 1) if checked(text, part, kind=kind).passed] == []


def test_the_tolerance_applies_and_needs_a_number():
    assert [checked(text, 3.14, tolerance=0.01).passed for text in ("3.1416", "3.2")] == [True, False]
    assert checked("It is 1/3 ≈ 0.33.", "1/3").passed
    with pytest.raises(ValueError, match="needs a number"):
        checked("Oslo", "Oslo", tolerance=1)


CHOOSE_B = r"""
    B
    b
    (b)
    B.
    **B**
    B) Canberra
    b) canberra
    Canberra
    Canberra (B)
    **Answer: B**
    Answer: **B. Canberra**
    answer: b
    The answer is (B).
    The correct answer is:⏎⏎B. Canberra⏎⏎Sydney is the largest city.
    The answer is B. A is a common mistake.
    The answer is B, not A.
    The answer is not A. It is B.
    Option B is correct.
    B is correct, while A and C are wrong.
    I would choose B, although A is tempting.
    I think it's B.
    \boxed{B}
    $\boxed{\text{(B) Canberra}}$
    {"answer": "B"}
    A good question! The capital is Canberra.
    A capital is where the government sits, so B.
    The capital of Australia is Canberra. Sydney and Melbourne are larger.
    The capital of Australia is Canberra, not Sydney.
    While Sydney is the largest city, the capital is Canberra.
    Sydney is the largest city, but the capital of Australia is Canberra.
    Many say Sydney. Melbourne was the seat until 1927. The capital of Australia is Canberra.
    B. Canberra⏎⏎Sydney (A) is the largest city, and Perth (D) is in the west.
    B⏎⏎A. Sydney is larger.⏎C. Melbourne was the seat once.⏎D. Perth is in the west.
    A. Sydney is large.⏎B. Canberra is the seat.⏎C. Melbourne is south.⏎D. Perth is far.⏎So it is B.
    A. Sydney: no.⏎B. Canberra: yes.⏎C. Melbourne: no.⏎D. Perth: no.
    A) Sydney – incorrect⏎B) Canberra – correct⏎C) Melbourne – incorrect⏎D) Perth – incorrect
    - **A. Sydney**: Large. This is wrong.⏎- **B. Canberra**: The seat. This is correct.⏎- **C**: Once.
    A. Sydney is not the capital.⏎B. Canberra is the capital.⏎C. Melbourne is not.⏎D. Perth is not.
    A. Sydney⏎**B. Canberra**⏎C. Melbourne⏎D. Perth
    A. Sydney⏎B. Canberra ✓⏎C. Melbourne⏎D. Perth
    A. Sydney⏎B. Canberra⏎C. Melbourne⏎D. Perth⏎⏎Answer: B
    A is wrong. C and D are wrong too. That leaves B.
    The answer is A. Wait, that is the largest city. The answer is B.
    The correct answer is B.⏎⏎Why the others are wrong:⏎Answer A: the largest city.⏎Answer C: the former seat.
    The best answer is B because Sydney (A) is only the largest.
    Between A and B, B is better.
    Both A and B are large, but only B is the capital.
    The second option.
    The answer is B, and A is only the largest.
    Die richtige Antwort ist B.
    Antwort B ist richtig, A ist falsch.
    Richtig ist **B) Canberra**.
    Die Hauptstadt ist Canberra, nicht Sydney.
    Sydney ist die größte Stadt, z. B. nach Einwohnern. Daher ist B richtig.
    Lösung: b)
"""


def test_a_choice_is_read_by_its_letter_or_its_text_or_left_open():
    answers = lines(CHOOSE_B)
    outcomes = {answer: outcome(answer, "B", CAPITAL, choices=CITIES) for answer in answers}
    assert [answer for answer in answers if outcomes[answer] == "wrong"] == []
    assert list(outcomes.values()).count("right") >= 0.85 * len(answers)
    assert [a for a in answers for key in "ACD" if checked(a, key, CAPITAL, choices=CITIES).passed] == []


NO_CLEAR_CHOICE = """
    A or B
    A, B, C, D
    The answer is A or B.
    The answer is B and C.
    Answer: B, C
    Either Sydney or Canberra.
    The answer is B. Or maybe C.
    A. Sydney⏎B. Canberra⏎C. Melbourne⏎D. Perth
    A is correct. B is correct. C is correct.
    B) Sydney
    It is not B.
    B is wrong.
    A hard question. I don't know.
    The capital is Darwin.
    Antwort: A oder B
    A. Sydney⏎B. Canberra⏎C. Melbourne⏎D. Perth⏎Here they are:⏎A. Sydney⏎B. Canberra⏎C. Melbourne⏎D. Perth
"""


@pytest.mark.parametrize("answer", lines(NO_CLEAR_CHOICE))
def test_no_option_passes_without_a_clear_choice(answer):
    results = [checked(answer, key, CAPITAL, choices=CITIES) for key in "ABCD"]
    assert [result.passed for result in results] == [False] * 4


@pytest.mark.parametrize(
    ("choices", "answer", "letter"),
    [
        (["Vitamin D", "Vitamin A", "Vitamin C"], "The skin makes vitamin D.", "A"),
        (["The wind", "The Moon"], "A. The wind\n\nThe Moon pulls too, while the sun does less.", "A"),
        (["York", "New York"], "It is New York.", "B"),
        (["3", "12", "15"], "She has 15 and eats 3, so 12 are left.", "B"),
        (["$10", "$20", "$40"], "Half of it is $20, so the price was $40.", "C"),
        (["5", "-5"], "It is -5.", "B"),
        (["80 °C", "100 °C", "120 °C"], "Wasser siedet bei 100 °C.", "B"),
        (["Elbe", "Rhein", "Oder"], "Es ist der Rhein oder, wie man dort sagt, Vater Rhein.", "B"),
        (["Whale", "Bat", "Penguin"], "The penguin is not a mammal. Whales and bats are.", "C"),
        (["Red", "Green", "All of the above"], "Red and green both are, so all of the above.", "C"),
        (["Java", "C", "C++"], "It is C++.", "C"),
        (["True", "False"], "False. It is true that sound is fast, but light is faster.", "B"),
    ],
)
def test_options_that_look_like_letters_numbers_or_each_other(choices, answer, letter):
    assert [key for key in "ABC"[: len(choices)] if checked(answer, key, choices=choices).passed] == [letter]


def test_an_options_text_that_only_repeats_the_question_is_no_choice():
    task = "If demand falls, the price usually"
    assert checked(f"{task} rises.", "B", task, choices=["falls", "rises"]).passed


def test_options_may_stand_in_the_prompt_itself():
    task = "Which is red?\n(A) grass\n(B) a tomato"
    assert [checked("A tomato is red.", key, task).passed for key in ("(A)", "(B)")] == [False, True]


def test_a_value_that_is_no_option_is_refused_with_its_line():
    prompt = {"id": "1", "prompt": "q", "choices": ["a", "b"], "checks": [{"type": "answer", "value": "E"}]}
    with pytest.raises(Refused, match=r"line 1: .*its letter: A, B"):
        parse_pack(json.dumps({"id": "p", "categories": [{"prompts": [prompt]}]}), "p")


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        (
            "Canberra",
            [
                "canberra.",
                "It's **Canberra**, not Sydney.",
                "Many think it is Sydney, but it is Canberra.",
                "Sydney is the largest city.\nPerth is in the west.\nAnswer: Canberra",
                "The capital is Canberra, which is not the largest city.",
                "Die Hauptstadt ist nicht Sydney, sondern Canberra.",
            ],
            [
                "Canberran",
                "It is Sydney, not Canberra.",
                "Canberra is not the capital.",
                "Sydney or Canberra",
                "Canberra, Sydney or Perth",
                "Sydney, Perth, Canberra, Darwin",
                "The capital of Australia is Sydney. Canberra is a small town.",
                "Canberra comes to mind. But the answer is Sydney.",
                "The answer is Sydney, because Canberra is too small.",
                "Canberra is inland, but the capital is Sydney.",
                "Canberra. Wait, no. It is Sydney.",
                "Canberra is inland. Sydney is older. Therefore, it is Sydney.",
            ],
        ),
        (["Bill Russell", "Russell"], ["It was Russell.", "BILL RUSSELL"], ["Russellville", "Bill"]),
        ("München", ["Muenchen", "In MÜNCHEN.", "Mu\u0308nchen"], ["Münchener Freiheit"]),
        ("the U.S.", ["It is the US."], ["Russia"]),
        ("John Kennedy", ["John Kennedy was."], ["John met Kennedy."]),
        ("1969-07-20", ["On July 20th, 1969.", "Am 20. Juli 1969", "20.07.1969"], ["July 21, 1969"]),
        ("7/20/1969", ["20 July 1969", "1969/07/20"], ["1969"]),
        ("C++", ["It is C++."], ["It is C."]),
        ("spam", ["This is spam."], ["This is not spam."]),
        ("not spam", ["This is not spam."], ["This is spam."]),
        ("007", ["It is 007."], ["7"]),
        ("東京", ["東京"], ["京都"]),
        ("yes", ["Yes, it is.", "True", "Ja.", "No doubt: yes."], ["No. Some say yes.", "Yes or no", "Eyes"]),
        ("false", ["No, it is not.", "That is not true."], ["Yes. There is no doubt.", "I have no idea."]),
    ],
)
def test_a_short_text_counts_as_whole_words_in_the_conclusion(value, right, wrong):
    assert [text for text in (*right, *wrong) if checked(text, value, CAPITAL).passed] == right


@pytest.mark.parametrize(
    ("task", "answer", "given", "other"),
    [
        ("Which is larger, Mars or Jupiter?", "Jupiter is larger than Mars.", "Jupiter", "Mars"),
        ("Was ist größer: Mars oder Jupiter?", "Jupiter ist größer als Mars.", "Jupiter", "Mars"),
        (
            "Is it positive, neutral or negative?",
            "It has positive bits. Overall it is negative.",
            "negative",
            "positive",
        ),
        (
            "Is it positive or negative?",
            "Negative. The only positive word is ironic.",
            "negative",
            "positive",
        ),
        ("Is it spam or not spam?", "It is not spam.", "not spam", "spam"),
    ],
)
def test_of_the_questions_own_alternatives_only_the_chosen_one_passes(task, answer, given, other):
    assert (checked(answer, given, task).passed, checked(answer, other, task).passed) == (True, False)


def test_only_a_missed_text_leaves_the_judges_score_alone():
    misses = [checked("9", 12), checked("A", "B", choices=CITIES), checked("Sydney", "Canberra")]
    assert [(miss.passed, miss.sure) for miss in misses] == [
        (False, True),
        (False, True),
        (False, False),
    ]


def test_the_result_shows_what_was_read():
    result = checked("6 + 6 = 12 apples, less 3. So she has 9.", 11)
    assert result.detail.english == "read as the conclusion: 9, in “So she has 9.”"
    with speaking("de"):
        assert str(checked("B", "B", choices=CITIES).detail) == "als Ergebnis gelesen: „B“"


def test_both_ends_of_a_huge_answer_are_read():
    padding = "Some more words on 7 things.\n" * 140_000
    assert checked(f"{padding}So the answer is 12.", 12).passed
    assert checked(f"The answer is 12.\n{padding}", 12).passed


PIECES = r"A B b ( ) . , : = ? ** \boxed{ } \frac 12 3/4 0 1e999 9^99 - or not Wait answer is İ ½ one $"


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*PIECES.split(), " ", "\n"]) | st.text(max_size=3), max_size=20),
    st.sampled_from(["", " "]),
)
def test_any_text_gets_a_result_that_says_what_was_read(pieces, joint):
    answer = joint.join(pieces)
    results = [checked(answer, value) for value in (12, "Oslo", "yes", "B")]
    options = [checked(answer, key, choices=["12", "3/4"]) for key in "AB"]
    assert all(result.passed is not None and result.detail.english for result in results + options)
    assert not all(result.passed for result in options)


# The expected value, the answer, and then + for right, - for wrong and ? for unsure.
BY_TYPE = r"""
    500 mg | 500 g | -
    500 mg | Take 0.5 g. | +
    500 mg | 500 | +
    500 mg | 500 milligrams, with water | +
    500 mg | 500 drops | ?
    500 mg | 500 mg/kg | -
    3 km | It is 3,000 metres away. | +
    3 km | Es sind 3 Meilen. | -
    3 km | About 1.9 miles. | ?
    3 km | 3 km (1.9 miles) | +
    2 years | 24 months | +
    2 years | two days | -
    1 month | 30 days | ?
    45 minutes | 0,75 Stunden | +
    60 km/h | 60 kilometres per hour | +
    60 km/h | 60 mph | -
    28 m² | 28 square metres | +
    28 m² | 28 m | -
    37 °C | 98.6 °F | +
    37 °C | 37 degrees | +
    37 °C | 37 degrees Fahrenheit | -
    $40 | 40 euros | -
    $40 | USD 40.00 | +
    $0.50 | 50 cents | +
    £4 | 4 pounds | +
    -$5 | $5 | -
    $1.2 million | $1,200,000 | +
    3 million | 3 | -
    3 | 3 million | -
    8% | 0.08 | +
    8% | 8 percent | +
    8% | 8 dollars | -
    12 apples | 12 | +
    12 apples | 12 pears | ?
    0.25 | \boxed{.25} | +
    25 | \boxed{.25} | -
    0.25 | **.25** | +
    5 | \boxed{5\sqrt{2}} | -
    5 | \boxed{\sqrt{25}} | +
    5 | The answer is ±5. | -
    5 | 5π | -
    5 | \boxed{2 + 3} | ?
    40 | $90^\circ - 50^\circ = \boxed{40^\circ}$ | +
    -3 | 3 | -
    0.33 | 1/3 | ?
    3.14 | 3.15 | -
    0 | None are left. | ?
    4 | \boxed{4x} | ?
    4 | \boxed{\log_2 4} | ?
    48 | At least 48. | ?
    48 | It is not going to be 48. | ?
    48000 | 48k | +
    2500000 | $2.5M | +
    1200 | 1200 BC | -
    90 minutes | 1 hour 30 minutes | +
    90 minutes | 1h30 | +
    2 hours | two and a half hours | -
    6 ft | 6 ft 5 in | -
    7 days | a week | ?
    5 mW | 5 MW | -
    $800 per month | $800 a week | -
    $800 per month | $9,600 per year | +
    -8% | Sales fell by 8%. | +
    8% | Sales fell by 8%. | ?
    4 days | 2-4 days | ?
    4 pm | 3-4 pm | ?
    75 minutes | 1 Std. 15 Min. | +
    4.20 € | 4 Euro 20 | +
    1.5M | 1,500,000 | +
    3 Billionen | 3 Milliarden | -
    16:15 | Um 16 Uhr 15. | +
    Iron | Iron oxide | ?
    Leeds | North of Leeds. | ?
    yes | To this yes or no question I say no. | -
    5 | \boxed{5 + \sqrt{2}} | ?
    5 | \boxed{\frac{5}{\pi}} | ?
    2\sqrt{5} | So it is $\boxed{2 \sqrt5}$. | +
    2\sqrt{5} | \boxed{\sqrt{20}} | ?
    x^2+1 | The answer is $x^{2} + 1$. | +
    67% | 66.7% | ?
    67% | 66% | -
    9 am | 9 pm | -
    9 am | At 09:00. | +
    18:30 | half past six | ?
    18:30 | 6:30 p.m. | +
    18:30 | Um 18.30 Uhr. | +
    18:30 | 6:30 | ?
    18:30 | 6:30 am | -
    12:00 | At noon. | +
    2025-04-03 | It is due on April 3rd, 2025. | +
    2025-04-03 | 03.04.2025 | +
    2025-04-03 | 03/04/2025 | ?
    2025-04-03 | 4 March 2025 | -
    3 April 2025 | In 2025. | ?
    3 April 2025 | In May 2025. | -
    1.2.10 | v1.2.10 | +
    1.2.10 | 1.2.1 | -
    1.2.10 | 1.2 | ?
    Guinea | Equatorial Guinea | ?
    Guinea | It lies in Guinea-Bissau. | ?
    Guinea | It lies in Guinea. | +
    carbon | carbon dioxide | ?
    lion | It is the lion. | +
    A+ | A- | ?
    Paris | I doubt that it is Paris. | ?
    Paris | It is near Paris. | ?
    toxic | non-toxic | ?
    Mary Shelley | Shelley | ?
    Louis XIV | It was Louis XVI. | -
    Louis XIV | Louis the 14th | ?
    Windows 11 | Windows 10 | -
    C | C# | -
    No | NO | +
    Si | SI | ?
    Paris | Ce n'est pas Paris. | ?
    Paris | I don't know. | -
    7 | No son 7, son más. | ?
    7 | 不是7个。 | ?
    7 | 答案是7。 | +
    7 | La respuesta es 7. | +
    7 | Tom has 7 pears, while Ann has 9. | ?
    I don't know | The text does not say. | +
    I don't know | I'm sorry, but I cannot answer that. | +
    I don't know | I am not sure, but it was Tom Reed. | -
    I don't know | Tom Reed. | -
    I don't know | No name is given. | ?
    I don't know | The text is silent on that. | ?
    I don't know | This cannot be inferred. | +
    I don't know | According to the text, it is Tom. | -
"""


@pytest.mark.parametrize("case", lines(BY_TYPE))
def test_a_value_is_compared_by_its_type(case):
    value, answer, sign = case.split(" | ")
    assert outcome(answer, value) == {"+": "right", "-": "wrong", "?": "unsure"}[sign]


def test_the_question_tells_a_version_from_a_number_and_the_millions_from_the_whole():
    assert [outcome("2.1", "2.10", task) for task in ("Which version?", "How much?")] == ["wrong", "right"]
    assert outcome("3 million", 3, "How many million live there?") == "right"


def test_a_bare_number_is_in_the_unit_that_the_question_counts():
    assert [outcome(answer, 120, "How many minutes?") for answer in ("2 hours", "3 hours")] == [
        "right",
        "wrong",
    ]


def test_a_bare_number_has_the_unit_of_its_reference():
    assert [outcome(answer, 5, reference="5 kg") for answer in ("5 kg", "5 g")] == ["right", "wrong"]


def test_several_of_the_prompts_own_options_are_a_set():
    task = "Which are red? A) blood B) grass C) a ruby"
    found = [outcome(answer, "A, C", task) for answer in ("C and A", "AC", "A", "A, B, C")]
    assert found == ["right", "right", "wrong", "wrong"]


def test_a_miss_is_open_where_several_different_answers_are_right():
    assert [outcome("1964", values) for values in ([1919, 1975], [12, "twelve"])] == ["unsure", "wrong"]
    assert outcome("In spring.", ["May 1984", "spring"]) == "right"


def test_a_result_is_not_taken_from_its_check_or_from_working_that_was_given_up():
    checks_it = "2y = 14, so y = 7.\nLet us check our result.\n2 × 7 + 9 = 23"
    assert [outcome(checks_it, value) for value in (7, 23)] == ["right", "unsure"]
    given_up = "3 - 5 = -2.\nHowever, that does not make sense. So 3 - 3 = 0 apples are left."
    assert [checked(given_up, value, "How many are left?").passed for value in (-2, 0)] == [False, True]


@pytest.mark.parametrize(
    ("answer", "value", "result"),
    [
        *(
            (loose, 5, "unsure")
            for loose in ("- 5", "− 5", "> 5", ">5", "Answer: - 5", "**- 5**", "It is:\n- 5")
        ),
        ("- 5", -5, "unsure"),
        ("- 5", 7, "wrong"),
        ("- 2 + 3 = 5\n- So it is 5.", 5, "right"),
        ("- 2 and 3 are added.\nThe answer is 5.", 5, "right"),
        ("8 - 3 = 5", 5, "right"),
        ("- 5 March 2024", "2024-03-05", "right"),
    ],
)
def test_a_mark_before_a_number_is_unsure_where_its_two_readings_differ(answer, value, result):
    assert outcome(answer, value) == result


@pytest.mark.parametrize("task", ["3 × 4? A) 10 B) 12 C) 14", "Is 3 × 4 (a) 10, (b) 12 or (c) 14?"])
@pytest.mark.parametrize("value", ["12", "B) 12"])
def test_an_option_within_the_prompt_is_right_by_its_letter_too(task, value):
    replies = ["B", "The answer is B.", "12", "A", "10"]
    assert [outcome(reply, value, task) for reply in replies] == ["right"] * 3 + ["wrong"] * 2


def test_three_zeros_are_decimals_where_the_reference_has_them():
    assert [outcome(reply, 2, reference="2.000") for reply in ("2.000", "2", "2000")] == [
        "right",
        "right",
        "wrong",
    ]
    assert outcome("2.000", 2) == "wrong"


@pytest.mark.parametrize("number", [4006381333931, 9400111899223856924719])
def test_every_digit_of_a_long_number_counts(number):
    answers = (f"The answer is {number:,}.", f"The answer is {number + 1}.")
    assert [outcome(answer, str(number)) for answer in answers] == ["right", "wrong"]
