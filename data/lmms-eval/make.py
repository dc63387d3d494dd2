"""Write scores.json: what lmms-eval's own code gives for a set of answers.

Run it in an environment of its own that has lmms-eval 0.7.3. It needs nothing from edge_mm.
"""

import json
import random
from importlib.metadata import version
from pathlib import Path

from lmms_eval.api.metrics import anls
from lmms_eval.tasks._task_utils.mcq_extract import extract_mcq_answer
from lmms_eval.tasks._task_utils.vqa_eval_metric import EvalAIAnswerProcessor
from lmms_eval.tasks.mmbench.mmbench_evals import MMBench_Evaluator
from lmms_eval.tasks.pope.utils import pope_aggregate_f1_score, pope_process_results
from lmms_eval.tasks.vqav2.utils import vqav2_process_results

rng = random.Random(0)

SPELLINGS = [
    ["2", "two", "Two.", "2.", "2.0", "2 dogs", "11", "eleven"],
    ["0", "none", "None.", "zero", "no"],
    ["t-shirt", "T shirt", "a t - shirt", "tshirt", "The t-shirt!"],
    ["1,000", "1000", "1 000", "1,000-2,000", "10002000", "1000-2000"],
    ["3.5", "35", "3:5", ".5", "3.5.", "3/5", "3 5"],
    ["red, white", "red white", "red,white", "red/white", "red\nwhite", "(red) white", "red and white"],
    ["dont know", "don't know", "Don't know?", "man's", "mans", "im", "i'm"],
    ["u.s.a.", "USA", "u s a", "$5", "5", "5%", "", "a"],
]
TEXTS = ["flaw", "lawn", "25/12/2018", "25/12/2018.", "25-12-18", "9.00", "RM 9.00", "9.90", " 9.00\n", "", "a", "ab"]
TEXTS += ["Straße", "STRASSE", "Corner  Shop Ltd", "corner shop", "CORNER SHOP LTD.", "北京", "北京市"]
OPTIONS = {"A": "red kite", "B": "cat", "C": "tall tree", "D": "dog"}
FORMS = [
    *("{0}", "{0}.", " {0}\n", "({0})", "{0})", "**{0}**", '"{0}"', "[{0}]", "{0}. {text}", "({0}) {text}"),
    *("{0}: {text}", "Answer: {0}", "Answer: {0}. {text}.", "Option {0}", "Option {0} fits best."),
    *("The answer is {0}.", "The correct answer is ({0}), the {text}.", "The answer is {0} because of its shape."),
    *("I choose {0}, not the others.", "It is not {1}, so it is {0}.", "Not ({1}) but ({0}), surely."),
    *(
        "{0}, since {1} is too small.",
        "Both {1} and {0} are possible.",
        "答案是{0}。",
        "The answer is {0}, or {1} maybe.",
    ),
]


def vqa_case(text, answers):
    people = [{"answer": answer, "answer_id": number} for number, answer in enumerate(answers, start=1)]
    score = vqav2_process_results({"answers": people, "question_id": 0}, [text])["exact_match"]
    return [text, answers, round(score, 9)]


def anls_case(text, labels):
    return [text, labels, round(anls(labels, [text])["anls"], 9)]


vqa = [vqa_case(text, rng.choices(line, k=10)) for line in SPELLINGS for text in line for _ in range(2)]
contractions = [
    [bare, whole, vqa_case(bare, [whole] * 10)[2]] for bare, whole in EvalAIAnswerProcessor.CONTRACTIONS.items()
]
similar = []
for place, text in enumerate(TEXTS):
    near = TEXTS[max(place - 2, 0) : place + 3]
    labels = [label.strip() for label in near if label.strip()]
    similar += [anls_case(text, [label]) for label in labels]
    similar.append(anls_case(text, [label for label in labels if label != text]))

lettered = [form.format(letter, other, text=OPTIONS[letter]) for form in FORMS for letter, other in ("AC", "BA", "DB")]
letters = [[text, extract_mcq_answer(text, list(OPTIONS))] for text in [*lettered, "", "E", "no idea"]]
for text in ("cat", "Dog.", "It is a tall tree.", "a cat or a dog", "Red kite", "a horse"):
    letters.append([text, MMBench_Evaluator().can_infer(text, dict(OPTIONS)) or ""])
inside_words = [[text, extract_mcq_answer(text, list(OPTIONS))] for text in ("Answer: none", "Can't tell")]

pairs = [[rng.choice(["Yes", "no"]), rng.choice(["yes", "no"])] for _ in range(30)]
results = [pope_process_results({"answer": label, "question_id": 0}, [text])["pope_f1_score"] for text, label in pairs]

scores = {
    "version": version("lmms_eval"),
    "vqa": vqa,
    "contractions": contractions,
    "anls": similar,
    "options": OPTIONS,
    "letters": letters,
    "inside_words": inside_words,
    "yes_or_no": pairs,
    "f1": pope_aggregate_f1_score(results),
}
Path(__file__).with_name("scores.json").write_text(json.dumps(scores, ensure_ascii=False) + "\n", encoding="utf-8")
