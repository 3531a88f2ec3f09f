"""Whether a system prompt that a larger model rewords from the failures beats the recipes of `find`.

    python benchmarks/rewording.py RUN --model LABEL --rewriter MODEL [--size N]

RUN is a search on a table of labels. The rewriter sees the model's failures in the race. Its prompt is then
tried with and without the examples, on the rows that confirmed the pick.
"""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

from touchstone.analysis.label_scores import expected_labels
from touchstone.contenders.kinds import chat_model_named
from touchstone.contenders.servers import ModelChoice, Search, Servers
from touchstone.jobs.evaluate import EvalJob
from touchstone.jobs.results import open_result
from touchstone.pack.variants import as_written, with_variants
from touchstone.progress import Progress
from touchstone.run.spec import EvalSpec

RECIPES = ("constrained", "examples+constrained")
MOST_FAILURES = 12
ASK = """A small model is given this system prompt:

{prompt}

It made these mistakes:

{failures}

Write a better system prompt. Name every label exactly as above, and say in a few words when each applies.
Reply with the new system prompt only."""


def failures(result, model):
    for cell in (cell for cell in reversed(result.cells) if cell.model == model and cell.variant in RECIPES):
        searched = result.bundle.search.cells[model, cell.variant].searched
        for answer in (a for a in cell.answers if a.failed and a.key.prompt_id in searched):
            prompt, said = result.prompt(answer.key.prompt_id), result.bundle.answer_text(answer.key)
            yield f"- {prompt.task} It said {said}. Right: {', '.join(expected_labels(prompt))}"


def reworded(result, model, rewriter):
    shown = list(dict.fromkeys(failures(result, model)))[:MOST_FAILURES]
    task = ASK.format(prompt=result.pack.variants[RECIPES[1]].system_prompt, failures="\n".join(shown))
    with closing(Servers()) as servers:
        writer = chat_model_named(rewriter, Search(servers))
        writer.serve(Progress())
        body = {"model": writer.name, "messages": [{"role": "user", "content": task}], "temperature": 0}
        reply = writer.server.chat(body | {"max_tokens": 500, **writer.server.without_thinking}, 900)
    if reply.fault:
        raise SystemExit(reply.fault.detail)
    return reply.text.strip()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--rewriter", required=True)
    parser.add_argument("--size", type=int, default=60)
    options = parser.parse_args()
    result = open_result(options.run)
    print(text := reworded(result, options.model, options.rewriter), end="\n\n", flush=True)
    recipes = [as_written(result.pack.variants[id_]) for id_ in RECIPES]
    recipes += [recipe | {"id": f"reworded+{recipe['id']}", "system_prompt": text} for recipe in recipes]
    rows = [own.held_out for own in result.bundle.search.cells.values() if own.held_out][-1][: options.size]
    pack = with_variants(result.pack, recipes)
    for recipe in recipes:  # one at a time, so that the server keeps its examples cached
        with tempfile.TemporaryDirectory() as runs:
            choice = ModelChoice(models=[options.model])
            spec = EvalSpec(pack, choice, [recipe["id"]], rows, runs_dir=Path(runs), from_run=options.run)
            (cell,) = EvalJob(spec, Progress()).run(Progress()).result.cells
            print(f"{recipe['id']:32} {cell.outcomes['right']} of {len(rows)}", flush=True)


if __name__ == "__main__":
    main()
