"""What a row sends to the model: its question with any context, or its chat."""

import re
from contextlib import suppress
from typing import Any

from touchstone.documents import Invalid, listed
from touchstone.tables import cells
from touchstone.tables.columns import VARIABLE, SheetColumns
from touchstone.tables.headings import PLACEHOLDER, letters
from touchstone.tables.sheets import SheetRow, TableCell

_SPEAKERS = {
    "human": "user",
    "gpt": "assistant",
    "model": "assistant",
    "bot": "assistant",
    "developer": "system",
}


def _content(value: Any) -> str:
    if not isinstance(value, list):
        return cells.text(value, "messages")
    if not all(isinstance(part, dict) and "text" in part for part in value):
        raise Invalid("tables.not_a_conversation", key="messages")
    return "\n".join(cells.text(part["text"], "messages") for part in value)


def _conversation(cell: TableCell) -> list[dict[str, str]]:
    """Reads a chat's turns in OpenAI's or ShareGPT's keys. A cell that is no chat has none."""
    value = cells.unpacked(cell)
    if not (isinstance(value, list) and value and all(isinstance(turn, dict) for turn in value)):
        return []
    if not all("role" in turn or "from" in turn for turn in value):
        return []
    turns = []
    for turn in value:
        speaker = str(turn.get("role") or turn.get("from")).strip().lower()
        role, content = _SPEAKERS.get(speaker, speaker), _content(turn.get("content", turn.get("value")))
        if role == "system" and turn.get("name") in ("example_user", "example_assistant"):
            role = turn["name"].removeprefix("example_")
        if role not in ("system", "user", "assistant") or turn.get("tool_calls"):
            raise Invalid("tables.not_a_conversation", key="messages")
        if content:
            turns.append({"role": role, "content": content})
    return turns


def _user_turns(cell: TableCell) -> list[str]:
    turns = listed(cells.unpacked(cell))
    texts = (turn.get("content", turn) if isinstance(turn, dict) else turn for turn in turns)
    return [text for turn in texts if (text := cells.text(turn, "turns"))]


def _question(table: SheetColumns, row: SheetRow) -> TableCell:
    if template := table.headings.template:
        return PLACEHOLDER.sub(
            lambda found: cells.passage([row.cell(index) for index in table.named(found[1])[-1:]]), template
        )
    question = table.cell(row, "prompt")
    if isinstance(question, str) and "template" in table.indexes:
        values = {letters(table.names[i]): cells.passage(row.cell(i)) for i in table.indexes["template"]}
        return VARIABLE.sub(lambda found: values.get(letters(found[1] or found[2]), found[0]), question)
    return question.get("stem", question) if isinstance(question, dict) else question


def _inputs(table: SheetColumns, row: SheetRow) -> str:
    """Several inputs are sent under their headings, since a premise and a hypothesis must not be confused."""
    given = [(table.written[i], cells.passage(row.cell(i))) for i in table.indexes.get("input", ())]
    return "\n".join(f"{name}: {text}" if name and len(given) > 1 else text for name, text in given if text)


def _context(heading: str, cell: TableCell) -> str:
    """A CSV spells out the list of retrieved passages that a JSON row holds."""
    return cells.passage(
        cells.unpacked(cell) if letters(heading).endswith(("contexts", "passages")) else cell
    )


def around_the_question(table: SheetColumns) -> list[str]:
    """The headings of the columns that `_framed` adds, in the order in which they are sent."""
    roles = ("prefix", "context", "input", "suffix")
    return [table.names[index] for role in roles for index in table.indexes.get(role, ())]


def _framed(table: SheetColumns, row: SheetRow, question: str, earlier: str) -> str:
    """Returns the user's turn: any context, the question, and its input."""
    context = (_context(table.names[index], row.cell(index)) for index in table.indexes.get("context", ()))
    text = "\n\n".join(filter(None, (*context, earlier, question, _inputs(table, row))))
    # promptfoo joins these as they are, with their spaces.
    prefix, suffix = (
        "".join(str(row.cells[i]) for i in table.indexes.get(role, ()) if row.cell(i))
        for role in ("prefix", "suffix")
    )
    return prefix + text + suffix


def task_of(table: SheetColumns, row: SheetRow) -> dict[str, Any]:
    """Returns what the row sends, and the `reference` of a chat that ends with its answer."""
    asked, earlier, turns = _question(table, row), table.cell(row, "messages"), table.cell(row, "turns")
    as_chat, earlier_chat, turns_chat = map(_conversation, (asked, earlier, turns))
    chat = as_chat or earlier_chat or turns_chat
    transcript = "" if earlier_chat else cells.text(earlier, "messages")
    question = "" if as_chat else cells.text(asked, "prompt")
    if any(turn["content"] == question for turn in chat):  # some sets repeat a chat's opening under `prompt`
        question = ""
    task: dict[str, Any] = {}
    if later := [] if turns_chat else _user_turns(turns):
        question, *task["follow_ups"] = later if question in ("", later[0]) else [question, *later]
    if not question and chat and chat[-1]["role"] == "assistant":
        task["reference"] = chat.pop()["content"]
    if question or transcript or (not chat and any(table.cells(row, "input"))):
        task["prompt"] = _framed(table, row, question, transcript)
    elif chat and chat[-1]["role"] == "user":
        chat[-1]["content"] = _framed(table, row, chat[-1]["content"], "")
    else:
        raise Invalid("tables.not_a_conversation", key="messages")
    system = cells.text(table.cell(row, "system"), "system")
    return task | {"messages": [{"role": "system", "content": system}] * bool(system) + chat}


def may_be_a_chat(table: SheetColumns, row: SheetRow) -> bool:
    return any(not isinstance(cell, str) or cell.startswith("[") for cell in map(row.cell, table.sources))


def sent_text(table: SheetColumns, row: SheetRow) -> str:
    """Returns all that the row sends, as evidence. A faulty row gives none, and is reported later."""
    try:
        task = task_of(table, row)
    except Invalid:
        return ""
    earlier = (turn["content"] for turn in task["messages"])
    return "\n".join(filter(None, (*earlier, task.get("prompt"), *task.get("follow_ups", ()))))


def last_exchange(table: SheetColumns, row: SheetRow) -> tuple[str, str]:
    """Returns the row's bare question and, where a chat ends with it, its answer."""
    with suppress(Invalid):
        for cell in (asked := _question(table, row), table.cell(row, "messages")):
            if chat := _conversation(cell):
                said = {turn["role"]: turn["content"] for turn in chat}
                return said.get("user", ""), said["assistant"] if chat[-1]["role"] == "assistant" else ""
        return cells.text(asked, "prompt"), ""
    return "", ""


_SMALL_TALK = re.compile(
    r"\b(?:thanks?|welcome|pleasure|sorry|(?:good)?bye|hello|hi|hey|cheers|sure|ok(?:ay)?|of course|certainly"
    r"|no problem|anytime|fine|likewise|you|your|me|my|i(?![.]|$)|danke|bitte|gerne?|tschüss|hallo|klar"
    r"|natürlich|ebenso|gleichfalls|dir|dich|ihnen|ich|mir)\b",
    re.IGNORECASE,
)
_ABOUT_THE_TALKERS = re.compile(
    r"\b(?:how(?: are| about|'s| is| was) (?:you|your|it going|things)|what's up|are you"
    r"|your (?:name|favou?rite)"
    r"|do you (?:like|feel|want)|can you help|wie geht|bist du|heißt du)",
    re.IGNORECASE,
)


def is_small_talk(asked: str, reply: str) -> bool:
    """Tells whether a chat's closing words are one of many polite things to say."""
    is_polite = len(reply) < 80 and _SMALL_TALK.search(reply) and not reply.isupper()
    return bool(is_polite or reply.endswith("?") or (len(asked) < 80 and _ABOUT_THE_TALKERS.search(asked)))


def answers_a_question(asked: str, reply: str) -> bool:
    """Tells whether a chat's last turn is evidently what the turn before it asked for."""
    is_sum = re.search(r"[0-9] ?[-+*/×÷^] ?[0-9]", asked) is not None
    is_worked = re.search(r"####|\\boxed", reply) is not None
    return is_worked or ((is_sum or cells.is_question(asked)) and not is_small_talk(asked, reply))
