"""Clients for the server's benchmark, in a process of their own.

Its argument is the server's URL. Each line of stdin is a round: its prompts are sent at once, and a line of stdout
gives the tokens that came back and the seconds that it took.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import openai


def tokens_for(client, prompt, max_tokens, stream):
    messages = [{"role": "user", "content": prompt}]
    create = partial(client.chat.completions.create, model="it", messages=messages, max_tokens=max_tokens)
    if stream:
        *_, last = create(stream=True, stream_options={"include_usage": True})
        return last.usage.completion_tokens
    return create().usage.completion_tokens


def main(url):
    plain = openai.DefaultHttpxClient(trust_env=False)
    client = openai.OpenAI(base_url=url, api_key="unused", max_retries=0, http_client=plain)
    for line in sys.stdin:
        options = json.loads(line)
        prompts = options.pop("prompts")
        start = time.perf_counter()
        with ThreadPoolExecutor(len(prompts)) as pool:
            tokens = sum(pool.map(partial(tokens_for, client, **options), prompts))
        print(json.dumps([tokens, time.perf_counter() - start]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
