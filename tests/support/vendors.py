"""Loopback servers for the hosted APIs. Their replies are built from the SDKs' own types."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anthropic.types
import openai.types.chat
from google.genai import types

from pipeline import Extractor
from tests.support.scripted import TEXT


def openai_reply(text, ending="done", tool=False):
    call = {"id": "1", "type": "function", "function": {"name": "record_answer", "arguments": text}}
    message = {"role": "assistant", **({"tool_calls": [call]} if tool else {"content": text})}
    message |= {"refusal": "No."} if ending == "refused" else {}
    choice = {"index": 0, "message": message, "finish_reason": "length" if ending == "truncated" else "stop"}
    usage = {"prompt_tokens": 120, "completion_tokens": 30, "total_tokens": 150}
    fixed = {"id": "1", "created": 0, "model": "m", "object": "chat.completion"}
    return openai.types.chat.ChatCompletion.model_validate(fixed | {"choices": [choice], "usage": usage}).to_json()


def anthropic_reply(text, ending="done", tool=False):
    if tool:
        block = {"type": "tool_use", "id": "1", "name": "record_answer", "input": json.loads(text)}
    else:
        block = {"type": "text", "text": text}
    usage = {"input_tokens": 20, "cache_read_input_tokens": 70, "cache_creation_input_tokens": 30, "output_tokens": 30}
    reason = {"done": "end_turn", "truncated": "max_tokens", "refused": "refusal"}[ending]
    fixed = {"id": "1", "model": "m", "role": "assistant", "type": "message"}
    message = fixed | {"content": [block], "stop_reason": reason, "usage": usage}
    return anthropic.types.Message.model_validate(message).to_json()


def gemini_reply(text, ending="done", tool=False):
    part = types.Part.from_function_call(name="record_answer", args=json.loads(text)) if tool else types.Part(text=text)
    content = types.Content(role="model", parts=[types.Part(text="{Hmm}", thought=True), part])
    candidate = types.Candidate(content=content, finish_reason="MAX_TOKENS" if ending == "truncated" else "STOP")
    usage = {"prompt_token_count": 120, "candidates_token_count": 20, "thoughts_token_count": 10}
    own = {"prompt_feedback": {"block_reason": "SAFETY"}} if ending == "refused" else {"candidates": [candidate]}
    return types.GenerateContentResponse(usage_metadata=usage, **own).model_dump_json(by_alias=True, exclude_none=True)


REPLIES = {"openai": openai_reply, "anthropic": anthropic_reply, "gemini": gemini_reply}


def hosted(vendor, server, **settings):
    return Extractor(backend=f"{vendor}:m@{server.url}", **{"hosted_patience": 0} | settings)


def extract(vendor, server, texts=(TEXT,), **settings):
    return hosted(vendor, server, **settings).extract(texts)


class Server(ThreadingHTTPServer):
    """`reply` gets a request's body as text, and returns a body, an HTTP status, or a status, a body and headers.

    A body that is an iterator is sent piece by piece.
    """

    def __init__(self, reply):
        super().__init__(("127.0.0.1", 0), Handler)
        self.reply, self.bodies, self.headers = reply, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.dumps(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), ensure_ascii=False)
        self.server.bodies.append(body)
        self.server.headers.append(self.headers)
        reply = self.server.reply(body)
        if isinstance(reply, int):
            reply = reply, json.dumps({"error": {"code": reply, "message": "the vendor's words"}}), {}
        status, content, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        with contextlib.suppress(ConnectionError):  # the client may have stopped waiting
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in [content] if isinstance(content, str | bytes) else content:
                self.wfile.write(piece.encode() if isinstance(piece, str) else piece)

    def log_message(self, *arguments):
        pass
