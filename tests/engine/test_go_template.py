"""Which Jinja templates become Go templates. What Ollama makes of those is in tests/real."""

import pytest

from touchstone.engine.go_template import go_template, trims_questions
from touchstone.engine.traits import ChatTemplate, TemplateRefusal

CHAT_ML = "{% for m in messages %}<{{ m.role }}>{{ m.content FILTER }}</>{% endfor %}<assistant>"
SYSTEM_LAST = (
    "{% for m in messages[1:] %}{% if loop.last %}{{ messages[0].content }}{% endif %}"
    "[{{ m.content }}]{% endfor %}"
)


def chat(system, *texts):
    turns = [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(texts)]
    return [{"role": "system", "content": system}, *turns]


def test_a_system_prompt_stays_the_modelfiles_unless_the_template_alters_it():
    plain, trimming = (ChatTemplate(CHAT_ML.replace("FILTER", name)) for name in ("", "| trim"))
    assert '{{- "<system>" }}{{ .System }}{{- "</><user>" }}' in go_template(plain, chat("Hi\n", "Q"), {})
    assert '{{- "<system>Hi</><user>" }}' in go_template(trimming, chat("Hi\n", "Q"), {})
    assert (trims_questions(plain), trims_questions(trimming)) == (False, True)


def test_a_templates_own_text_is_written_so_that_a_modelfile_keeps_it():
    template = ChatTemplate('{{ today }}\xa0"""\n{{ "{{" }}' + CHAT_ML.replace("FILTER", ""))
    written = go_template(template, chat("Hi", "Q"), {"today": "1 May"})
    assert r'{{- "1 May\U000000a0\"\"\"\n{{<system>" }}' in written


@pytest.mark.parametrize(
    ("source", "example"), [(SYSTEM_LAST, "Q"), (CHAT_ML.replace("FILTER", "| trim"), " Q ")]
)
def test_a_template_that_would_give_another_prompt_is_refused(source, example):
    messages = chat("Hi", example, "A", "Q2", "A2", "Q3")
    with pytest.raises(TemplateRefusal):
        go_template(ChatTemplate(source), messages, {})
