"""A provider on loopback that speaks OpenAI's chat protocol and answers as it is told."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def text_of(request):
    parts = [message["content"] for message in request["messages"]]
    return "\n".join(p if isinstance(p, str) else p[-1].get("text", "") for p in parts)


def scored(request, score=4):
    """A rater's reply that gives every dimension it was asked for the same score."""
    names = re.findall(r'"(\w+)": <score>', text_of(request))
    return json.dumps({"reason": "A mock's reason.", **dict.fromkeys(names, score)})


def usual(request):
    return scored(request) if "<score>" in text_of(request) else "A ferry leaves at dusk."


class MockProvider(ThreadingHTTPServer):
    """``answer(request)`` gives text, a dict for the choice, or a status and an error message."""

    daemon_threads = True
    request_queue_size = 512

    def __init__(self, answer=usual, seconds=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.seconds, self.requests = answer, seconds, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def to(self, model):
        return [request for request in self.requests if request["model"] == model]

    def handle_error(self, request, address):
        """A client that was killed has hung up, which is no fault of the mock's."""

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request["authorization"] = self.headers["Authorization"]
        self.server.requests.append(request)
        time.sleep(self.server.seconds)
        answer, status = self.server.answer(request), 200
        if isinstance(answer, tuple):
            status, body = answer[0], {"error": {"message": answer[1]}}
        else:
            message = {"content": answer} if isinstance(answer, str) else dict(answer)
            choice = {"index": 0, "finish_reason": message.pop("finish_reason", "stop")}
            body = {"id": "mock", "object": "chat.completion", "created": 0}
            body |= {"model": request["model"]}
            body["choices"] = [choice | {"message": {"role": "assistant", **message}}]
            body["usage"] = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *details):
        pass
