"""A Hub on 127.0.0.1 that keeps Spaces, buckets and models in memory, for the real client."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c" * 40


@dataclass
class Space:
    files: dict = field(default_factory=lambda: {".gitattributes": b"", "README.md": b""})
    sdk: str = "gradio"
    hardware: str = "cpu-basic"
    secrets: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)
    volumes: list = field(default_factory=list)


class StandInHub:
    def __init__(self):
        self.spaces, self.models, self.large_files = {}, {}, {}
        self.buckets = {}
        """Whether each is private."""
        self.requests, self.refusals, self.url = [], {}, ""

    @property
    def changes(self):
        return [path for method, path in self.requests if method not in ("GET", "HEAD")]

    def answer(self, method, path, body):
        """A KeyError stands for 404."""
        match method, *re.sub("^/(api/)?", "", path).split("/"):
            case "POST", "validate-yaml":
                return {}
            case "POST", "repos", "create":
                sent = json.loads(body)
                name = f"{sent['organization']}/{sent['name']}"
                self.spaces[name] = Space(sdk=sent["sdk"], hardware=sent["hardware"])
                return {"url": f"{self.url}/spaces/{name}"}
            case "POST", "buckets", owner, name:
                self.buckets[f"{owner}/{name}"] = json.loads(body).get("visibility") == "private"
                return {"url": f"{self.url}/buckets/{owner}/{name}"}
            case "GET", "buckets", owner, name:
                facts = {"createdAt": "2026-01-01T00:00:00.000Z", "size": 0, "totalFiles": 0}
                return {"id": name, "private": self.buckets[f"{owner}/{name}"], **facts}
            case "POST", "spaces", _, _, "info", "lfs", "objects", "batch":
                objects = json.loads(body)["objects"]
                for each in objects:
                    each["actions"] = {"upload": {"href": f"{self.url}/lfs/{each['oid']}"}}
                return {"objects": objects}
            case "PUT", "lfs", oid:
                self.large_files[oid] = body
                return {}
            case _, "spaces", owner, name, *rest:
                return self._space(self.spaces[f"{owner}/{name}"], method, rest, body)
            case "GET", "models", owner, name, "tree", *_:
                return _tree(self.models[f"{owner}/{name}"])
            case "GET", "models", owner, name, *_:
                files = [{"rfilename": file} for file in self.models[f"{owner}/{name}"]]
                return {"id": name, "sha": COMMIT, "siblings": files}
            case _, owner, name, "resolve", _, file:
                return self.models[f"{owner}/{name}"][file]
        raise KeyError(path)

    def _space(self, space, method, rest, body):
        match method, *rest:
            case ("GET",):
                runtime = {"stage": "RUNNING", "volumes": space.volumes}
                return {"id": "", "sdk": space.sdk, "sha": COMMIT, "runtime": runtime}
            case "GET", "tree", "main":
                return _tree(space.files)
            case _, "secrets" | "variables" as kind:
                values = getattr(space, kind)
                if method == "POST":
                    values[json.loads(body)["key"]] = json.loads(body)["value"]
                if method == "DELETE":
                    del values[json.loads(body)["key"]]
                return {
                    key: {"value": values[key]} if kind == "variables" else {} for key in values
                }
            case "PUT", "volumes":
                space.volumes = json.loads(body)["volumes"]
                return {}
            case "POST", "hardware":
                space.hardware = json.loads(body)["flavor"]
                return {"stage": "BUILDING"}
            case "POST", "preupload", "main":
                files = json.loads(body)["files"]
                for file in files:
                    is_binary = b"\0" in base64.b64decode(file["sample"])
                    file.update(uploadMode="lfs" if is_binary else "regular", shouldIgnore=False)
                return {"files": files}
            case "POST", "commit", "main":
                for change in map(json.loads, body.splitlines()[1:]):
                    file = change["value"]
                    if change["key"] == "deletedFile":
                        del space.files[file["path"]]
                    elif change["key"] == "lfsFile":
                        space.files[file["path"]] = self.large_files[file["oid"]]
                    else:
                        space.files[file["path"]] = base64.b64decode(file["content"])
                return {"commitUrl": f"{self.url}/spaces/a/b/commit/{COMMIT}", "commitOid": COMMIT}
        raise KeyError(rest)


def _tree(files):
    return [
        {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
        for name, data in files.items()
    ]


@contextmanager
def serving_hub():
    hub = StandInHub()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            path = self.path.partition("?")[0]
            hub.requests.append((self.command, path))
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, answer = hub.refusals.get(path, 404), {"error": "Not for you"}
            if path not in hub.refusals:
                with suppress(KeyError):
                    status, answer = 200, hub.answer(self.command, path, body)
            data = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
            self.send_response(status)
            if status == 404:
                code = "EntryNotFound" if "/resolve/" in path else "RepoNotFound"
                self.send_header("X-Error-Code", code)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("ETag", hashlib.sha1(data).hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else data)

        do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hub.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()
