"""What the checks of the server share: a real one on a free loopback port, and OpenAI's client."""

import base64
import http.client
import json
import logging
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2
import openai
from prometheus_client.parser import text_string_to_metric_families

from edge_mm.lab.tiny import scratch_folder, tiny_checkpoint
from edge_mm.server.listening import Listener

PHOTOS = Path(__file__).absolute().parents[3] / "data" / "photos"
PATIENCE = 300  # seconds; nothing here is timed


def endless_checkpoint():
    "A small random Llama that ends no answer by itself."
    folder = scratch_folder() / "endless"
    shutil.copytree(tiny_checkpoint("llama", max_position_embeddings=100_000), folder)
    path = folder / "generation_config.json"
    stated = json.loads(path.read_text())
    path.write_text(json.dumps(stated | {"suppress_tokens": [stated["eos_token_id"]]}))
    return folder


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


def sent(client, route, **body):
    "A connection that has sent a request, and has read nothing."
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=PATIENCE)
    connection.request("POST", f"/v1/{route}", json.dumps(body), {"Content-Type": "application/json"})
    return connection


def begun(client, length, start=b""):
    "A connection that has sent the headers of a request with a body of `length` bytes, and only the `start` of that."
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=PATIENCE)
    headers = {"Content-Type": "application/json", "Content-Length": length}
    connection.request("POST", "/v1/chat/completions", start, headers)
    return connection


@contextmanager
def command(*flags, stderr=subprocess.PIPE, **environment):
    "`edge-mm serve` in a process of its own, and its URL."
    line = [sys.executable, "-c", "from edge_mm.cli.main import main; main()", "serve", "--port", "0", *map(str, flags)]
    with subprocess.Popen(
        line, env=os.environ | environment, stdout=subprocess.PIPE, stderr=stderr, text=True
    ) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def metric(client, name, **labels):
    "The sum of the samples of /metrics that have this name and these labels."
    families = text_string_to_metric_families(raw(client, "GET", "/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


@contextmanager
def logged():
    "A list that gets the server's log lines."
    lines = []
    handler = logging.Handler()
    handler.emit = lambda record: lines.append(record.getMessage())
    logger = logging.getLogger("edge_mm.server")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield lines
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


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
    "A logits or guide part that counts steps, and holds the model from the step `at` until it is opened."

    def __init__(self):
        self.opened = threading.Event()
        self.shut(at=None)

    def shut(self, at):
        self.steps, self.at = 0, at
        self.opened.clear()

    def __call__(self, row, *rest):
        self.steps += 1
        if self.at is not None and self.steps >= self.at:
            assert self.opened.wait(PATIENCE)
        return row
