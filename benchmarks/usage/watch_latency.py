"""Measure what `prefixlint watch` adds to a request, against a mock API on loopback."""

import http.client
import json
import os
import statistics
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

REQUESTS = 500
REPLY = json.dumps({"id": "m", "usage": {"input_tokens": 9, "output_tokens": 1}}).encode()


class Mock(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-length", str(len(REPLY)))
        self.end_headers()
        self.wfile.write(REPLY)

    def log_message(self, *args):
        pass


def client(direct):
    """Send each request both ways in turn, so that a busy machine slows both alike."""
    urls = direct, os.environ["ANTHROPIC_BASE_URL"]
    connections = [http.client.HTTPConnection(urlsplit(url).netloc) for url in urls]
    for turns in (1, 201):
        messages = [
            {"role": "assistant" if n % 2 else "user", "content": f"{n} " + "word " * 200} for n in range(turns)
        ]
        body = json.dumps({"model": "claude-sonnet-5", "system": "Cite the handbook. " * 1000, "messages": messages})
        times = [[], []]
        for _ in range(REQUESTS):
            for connection, taken in zip(connections, times, strict=True):
                start = time.perf_counter()
                connection.request("POST", "/v1/messages", body.encode())
                assert connection.getresponse().read() == REPLY
                taken.append(1000 * (time.perf_counter() - start))
        plain, watched = map(statistics.median, times)
        print(
            f"{len(body) // 1000} kB: {plain:.2f} ms direct, {watched:.2f} ms watched, {watched - plain:.2f} ms added"
        )


def main():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        environment = {
            **os.environ,
            **dict.fromkeys(("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), url),
        }
        command = [sys.executable, "-m", "prefixlint", "watch", "--", sys.executable, __file__, url]
        subprocess.run(command, env=environment, check=True)


if __name__ == "__main__":
    client(sys.argv[1]) if sys.argv[1:] else main()
