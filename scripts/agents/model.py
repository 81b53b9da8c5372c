"""A model on loopback that makes the tool calls it is given, in the protocol of each of the four agents."""

import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class Call:
    tool: str
    arguments: Json


Numbered = list[tuple[str, Call]]


def anthropic(calls: Numbered, text: str) -> Iterator[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{calls[0][0] if calls else 'end'}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
    }
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    blocks: list[tuple[Json, Json]] = [
        (
            {"type": "tool_use", "id": f"toolu_{key}", "name": call.tool, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)},
        )
        for key, call in calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": text})]
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def openai_responses(calls: Numbered, text: str) -> Iterator[Json]:
    answer = {
        "type": "message",
        "id": "answer",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    }
    items: list[Json] = [
        {"type": "function_call", "call_id": key, "name": call.tool, "arguments": json.dumps(call.arguments)}
        for key, call in calls
    ]
    yield {"type": "response.created", "response": {"id": "scripted"}}
    for item in items or [answer]:
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    yield {"type": "response.completed", "response": {"id": "scripted", "usage": usage}}


def openai_chat(calls: Numbered, text: str) -> Iterator[Json]:
    functions = [
        {
            "index": index,
            "id": key,
            "type": "function",
            "function": {"name": call.tool, "arguments": json.dumps(call.arguments)},
        }
        for index, (key, call) in enumerate(calls)
    ]
    content: Json = {"tool_calls": functions} if calls else {"content": text}
    choices: list[Json] = [
        {"delta": content | {"role": "assistant"}},
        {"delta": {}, "finish_reason": "tool_calls" if calls else "stop"},
    ]
    for choice in choices:
        yield {"id": "scripted", "object": "chat.completion.chunk", "choices": [{"index": 0} | choice]}


def gemini(calls: Numbered, text: str) -> Iterator[Json]:
    parts: list[Json] = [{"functionCall": {"name": call.tool, "args": call.arguments}} for _, call in calls]
    yield {"candidates": [{"content": {"role": "model", "parts": parts or [{"text": text}]}, "finishReason": "STOP"}]}


PROTOCOLS: dict[str, Callable[[Numbered, str], Iterator[Json]]] = {
    "/messages": anthropic,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":streamGenerateContent": gemini,
}


def tool_names(part: object, is_tool: bool = False) -> Iterator[str]:
    """Each protocol has its tools in a list, at a depth of its own."""
    if isinstance(part, list):
        for item in part:
            yield from tool_names(item, is_tool)
    elif isinstance(part, dict):
        lists = [part[key] for key in ("tools", "functionDeclarations", "function") if key in part]
        if is_tool and not lists:
            yield str(part.get("name") or part.get("type"))
        yield from tool_names(lists, True)
        yield from tool_names(part.get("input"))


class Model(ThreadingHTTPServer):
    """Each request that offers tools gets the next of `turns`. Any other gets `answer`.

    `heard` is all that the agent sent, and `tools` has the name of each tool that it offered.
    """

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.turns: list[list[Call]] = []
        self.heard = ""
        self.answer = "Done."
        self.tools: set[str] = set()
        self.calls_made = 0
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_calls(self, request: str) -> Numbered:
        self.heard += request
        offers_tools = bool(json.loads(request).get("tools")) or '"additional_tools"' in request
        self.tools |= set(tool_names(json.loads(request)))
        calls = self.turns.pop(0) if self.turns and offers_tools else []
        self.calls_made += len(calls)
        return [(f"call_{self.calls_made - len(calls) + index}", call) for index, call in enumerate(calls)]


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["content-length"])).decode()
        protocol = next((events for end, events in PROTOCOLS.items() if self.path.split("?")[0].endswith(end)), None)
        if protocol is None:
            self.send_error(404)
            return
        stream = ""
        for event in protocol(self.server.next_calls(request), self.server.answer):
            stream += (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        body = (stream + ("data: [DONE]\n\n" if protocol is openai_chat else "")).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass
