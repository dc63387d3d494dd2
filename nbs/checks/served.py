"""What the checks of the server share: a real one on a free loopback port, and OpenAI's client."""

import base64
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2
import openai

from edge_mm.server.listening import Listener

PHOTOS = Path(__file__).absolute().parents[2] / "data" / "photos"
PATIENCE = 300  # seconds; nothing here is timed


def client_for(url, api_key="unused"):
    "OpenAI's client, with no retries and no proxy."
    plain = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=url, api_key=api_key, max_retries=0, timeout=PATIENCE, http_client=plain)


@contextmanager
def served(model, **options):
    "A client of `model`, which is served as `it`."
    with Listener("127.0.0.1", 0, **options).serving(model, "it") as url, client_for(url) as client:
        yield client


def raw(client, method, path, **options):
    "A request that OpenAI's client would not send."
    return httpx2.request(method, client.base_url.join(path), timeout=PATIENCE, trust_env=False, **options)


def data_url(content):
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"


def user(text, *urls, **detail):
    "The messages of one question."
    pictures = [{"type": "image_url", "image_url": {"url": url, **detail}} for url in urls]
    return [{"role": "user", "content": [*pictures, {"type": "text", "text": text}] if urls else text}]


def said(client, messages, **options):
    "The text of an answer."
    return client.chat.completions.create(model="it", messages=messages, **options).choices[0].message.content


def refused(call, status, cause):
    "The error that `call` raises, which must have this status, this text and OpenAI's shape."
    try:
        call()
    except openai.APIStatusError as error:
        assert (error.status_code, cause in error.body["message"]) == (status, True), error
        assert error.response.json()["error"].keys() == {"message", "type", "param", "code"}
        return error
    raise AssertionError(f"It was not refused: {cause}")


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def until_holding(client, count):
    "Wait until the server has `count` requests."
    with httpx2.Client(trust_env=False, timeout=PATIENCE) as plain:
        until(lambda: plain.get(client.base_url.join("/health")).json()["requests"] == count)


class Gate:
    "A logits or guide part that counts steps, and holds the model at the step `at` until it is opened."

    def __init__(self):
        self.opened = threading.Event()
        self.shut(at=None)

    def shut(self, at):
        self.steps, self.at = 0, at
        self.opened.clear()

    def __call__(self, row, *rest):
        self.steps += 1
        if self.steps == self.at:
            assert self.opened.wait(PATIENCE)
        return row
