"""Logs of chats, as proxies and data sets write them."""

import json

WEATHER = {
    "name": "weather",
    "description": "Today's weather",
    "parameters": {
        "type": "object",
        "properties": {"city": {"type": "string"}, "unit": {"enum": ["C", "F"], "default": "C"}},
        "required": ["city"],
    },
}
SEARCH = {"name": "search", "parameters": {"type": "object", "properties": {"query": {"type": "string"}}}}
TOOLS = [{"type": "function", "function": tool} for tool in (WEATHER, SEARCH)]


def said(role, text):
    return {"role": role, "content": text}


def calling(*named):
    calls = [
        {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for n, (name, arguments) in enumerate(named)
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def completion(reply, finish="stop"):
    message = said("assistant", reply) if isinstance(reply, str) else reply
    return {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }


def pair(asked, reply, system=None, finish="stop", **request):
    messages = [said("user", asked)] if isinstance(asked, str) else asked
    messages = [said("system", system)] * bool(system) + messages
    return {
        "request": {"model": "gpt-4o", "messages": messages, **request},
        "response": completion(reply, finish),
    }


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)
