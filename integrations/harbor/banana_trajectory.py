"""Turns Banana's chat logs into a trajectory in ATIF, Harbor's format."""

import json
from pathlib import Path
from typing import Any

from harbor.models.trajectories import Trajectory

Entry = dict[str, Any]


def read_chat(path: Path) -> list[Entry]:
    """The entries of a log. A killed run may leave half a line, which is passed over."""
    entries = []

    for line in path.read_bytes().split(b"\n"):
        try:
            entry = json.loads(line)
        except ValueError:
            continue

        if isinstance(entry, dict) and "type" in entry:
            entries.append(entry)

    return entries


def of_type(entries: list[Entry], kind: str) -> list[Entry]:
    return [entry for entry in entries if entry["type"] == kind]


def totals(requests: list[Entry]) -> dict[str, Any]:
    """The sums of usage entries, under ATIF's names. What is not known is None."""
    counts = [request["usage"] for request in requests]
    costs = [request["cost"] for request in requests]
    tokens = {
        "prompt_tokens": sum(count["input"] + count["cacheRead"] + count["cacheWrite"] for count in counts),
        "cached_tokens": sum(count["cacheRead"] for count in counts),
        "completion_tokens": sum(count["output"] for count in counts),
    }

    return {
        **(tokens if tokens["prompt_tokens"] > 0 else dict.fromkeys(tokens)),
        "cost_usd": sum(costs) if costs and None not in costs else None,
    }


def trajectory_of(chat: list[Entry], children: list[list[Entry]], version: str) -> Trajectory | None:
    """`children` are the chats of sub-agents and attempts. None for a chat in which nothing was said."""
    steps = _steps(chat)

    if not steps:
        return None

    embedded = [each for child in children if (each := trajectory_of(child, [], version))]
    identity = _first(chat, "header").get("id")
    tools = _first(chat, "prefix").get("tools", [])
    sums = totals(of_type(chat, "usage"))
    _link_children(steps, embedded)

    return Trajectory(
        session_id=identity,
        trajectory_id=identity,
        agent={
            "name": "banana",
            "version": version,
            "model_name": _first(chat, "settings").get("settings", {}).get("model"),
            "tool_definitions": [{"type": "function", "function": tool} for tool in tools] or None,
        },
        steps=[{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        notes="The totals also count requests that are no step here, such as those of sub-agents and compaction.",
        final_metrics={"total_steps": len(steps), **{f"total_{name}": value for name, value in sums.items()}},
        subagent_trajectories=embedded or None,
    )


def _first(chat: list[Entry], kind: str) -> Entry:
    return next(iter(of_type(chat, kind)), {})


def _steps(chat: list[Entry]) -> list[dict[str, Any]]:
    steps = []
    requests = []
    step_of_call = {}

    for entry in chat:
        match entry:
            case {"type": "prefix", "system": system}:
                steps.append({"source": "system", "message": system})
            case {"type": "compaction"}:
                note = entry.get("summary", {}).get("note", "Older tool results were blanked.")
                steps.append({"source": "system", "message": note, "extra": {"compaction": entry["cause"]}})
            case {"type": "usage", "purpose": "chat"}:
                requests.append(entry)
            case {"type": "message", "message": {"role": "user"} as message}:
                steps.append({"source": "system" if message.get("note") else "user", "message": _text(message)})
            case {"type": "message", "message": {"role": "assistant"} as message}:
                step = _reply(message, requests)
                steps.append(step)
                step_of_call |= {call["tool_call_id"]: step for call in step["tool_calls"] or []}
                requests = []
            case {"type": "message", "message": {"role": "tool", "callId": call} as message} if call in step_of_call:
                result = {"source_call_id": call, "content": _text(message), "extra": {"is_error": message["isError"]}}
                step_of_call[call].setdefault("observation", {"results": []})["results"].append(result)

    return steps


def _reply(message: Entry, requests: list[Entry]) -> dict[str, Any]:
    """One reply may have taken several requests, when it was cut off or came empty."""
    last = requests[-1] if requests else {}

    return {
        "source": "agent",
        "timestamp": last.get("at"),
        "model_name": message["origin"]["model"],
        "reasoning_effort": last.get("effort"),
        "message": _text(message),
        "reasoning_content": "\n".join(part["text"] for part in of_type(message["content"], "reasoning")) or None,
        "tool_calls": [_call(part) for part in of_type(message["content"], "tool_call")] or None,
        "metrics": totals(requests) if requests else None,
        "llm_call_count": len(requests) or None,
    }


def _call(part: Entry) -> dict[str, Any]:
    """The call as the model wrote it. ATIF takes only an object for its arguments, so any other text is kept apart."""
    written = part.get("written", part)
    call = {"tool_call_id": part["id"], "function_name": written["name"]}

    try:
        arguments = json.loads(written["arguments"].strip() or "{}")
    except ValueError:
        arguments = None

    if isinstance(arguments, dict):
        return {**call, "arguments": arguments}

    return {**call, "arguments": {}, "extra": {"raw_arguments": written["arguments"]}}


def _text(message: Entry) -> str:
    shown = [part for part in message["content"] if part["type"] in ("text", "image")]

    return "\n".join(part["text"] if part["type"] == "text" else f"[{part['mimeType']}]" for part in shown)


def _link_children(steps: list[dict[str, Any]], children: list[Trajectory]) -> None:
    """A child's log does not name its call, but its first message is that call's task, and perhaps a list of files."""
    unlinked = {
        child.trajectory_id: next((step.message for step in child.steps if step.source == "user"), "")
        for child in children
    }

    for step in steps:
        tasks = {call["tool_call_id"]: call["arguments"].get("task") for call in step.get("tool_calls") or []}

        for result in step.get("observation", {}).get("results", []):
            task = tasks[result["source_call_id"]]
            found = [name for name, text in unlinked.items() if task and f"{text}\n\n".startswith(f"{task}\n\n")]

            if found:
                del unlinked[found[0]]
                result["subagent_trajectory_ref"] = [{"trajectory_id": found[0]}]
