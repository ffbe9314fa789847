"""A small Hugging Face Hub on loopback: enough of its protocol for the real clients to push and load.

It keeps every revision and every request, and a test can make chosen requests fail.
"""

import base64
import fnmatch
import hashlib
import json
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

from tests.stages.share.xet import assemble_files, split_chunks

REPO_ID = "lab/chest"
WRITE_TOKEN = "hf_loopback_write"
READ_TOKEN = "hf_loopback_read"
XET_TOKEN = "xet_loopback"
LARGE_FILE_SUFFIXES = (".parquet", ".png")


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def token(self):
        return self.headers.get("authorization", "").removeprefix("Bearer ")

    def json(self):
        return json.loads(self.body)

    def everything(self):
        """All that the request tells the server, with the protocol's base64 fields decoded as well."""
        encoded = re.findall(rb'"(?:content|sample)": ?"([A-Za-z0-9+/]+=*)"', self.body)
        envelope = f"{self.path} {self.query} {self.headers}".encode()
        return b"\n".join([envelope, self.body, *map(base64.b64decode, encoded)])


@dataclass
class Reply(Exception):
    status: int = 200
    body: object = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


HANG_UP = Reply(status=0)


def refusal(status, message, code=None):
    headers = {"X-Error-Message": message} | ({"X-Error-Code": code} if code else {})
    return Reply(status, {"error": message}, headers)


@dataclass
class Fault:
    """Answers `times` requests that match `pattern` with `reply`, after letting `skip` of them through.

    `action` runs first. With `takes_effect`, the request is carried out and only its answer is lost.
    """

    pattern: str
    reply: Reply | None = None
    times: int = 1
    skip: int = 0
    takes_effect: bool = False
    action: Callable[[], object] | None = None

    def strikes(self, request):
        if not self.times or not re.search(self.pattern, f"{request.method} {request.path}"):
            return False
        self.skip -= 1
        self.times -= self.skip < 0
        return self.skip < 0


class Repository:
    def __init__(self, private=True, gated=False):
        self.private, self.gated = private, gated
        self.revisions = {}
        self.commit({".gitattributes": b"*.parquet filter=lfs\n*.png filter=lfs\n"})

    @property
    def head(self):
        return next(reversed(self.revisions))

    @property
    def files(self):
        return self.revisions[self.head]

    def commit(self, files):
        self.revisions[hashlib.sha1(f"{id(self)}:{len(self.revisions)}".encode()).hexdigest()] = files

    def at(self, revision):
        revision = self.head if revision in (None, "main") else revision
        if revision not in self.revisions:
            raise refusal(404, "Invalid rev id", "RevisionNotFound")
        return revision, self.revisions[revision]


def object_id(path, content):
    if path.endswith(LARGE_FILE_SUFFIXES):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def file_entry(path, content):
    entry = {"type": "file", "path": path, "size": len(content), "oid": object_id(path, content)}
    if path.endswith(LARGE_FILE_SUFFIXES):
        pointer = hashlib.sha1(entry["oid"].encode()).hexdigest()
        entry |= {"oid": pointer, "lfs": {"oid": entry["oid"], "size": len(content), "pointerSize": 130}}
    return entry


class LoopbackHub:
    def __init__(self):
        self.clear()
        # Never cleared, since `hf_xet` remembers what it has sent.
        self.xorbs = {}
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def clear(self):
        self.repositories, self.large_files, self.requests, self.faults = {}, {}, [], []

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def seen(self, pattern):
        return [sent for sent in self.requests if re.search(pattern, f"{sent.method} {sent.path}")]

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            fault = next((fault for fault in self.faults if fault.strikes(request)), None)
            if fault and fault.action:
                fault.action()
            if fault and fault.reply and not fault.takes_effect:
                return fault.reply
            try:
                reply = self._route(request)
            except Reply as refused:
                reply = refused
            return (fault and fault.reply) or reply

    def _route(self, request):
        api, site = r"/api/datasets/([^/]+/[^/]+)", r"/datasets/([^/]+/[^/]+)"
        routes = {
            "POST /api/repos/create": self._create,
            "POST /api/validate-yaml": self._validate_header,
            f"GET {api}(?:/revision/([^/]+))?": self._describe,
            f"GET {api}/tree/([^/]+)(?:/(.*))?": self._list,
            f"POST {api}/paths-info/([^/]+)": self._describe_paths,
            f"PUT {api}/settings": self._configure,
            f"POST {api}/preupload/main": self._choose_upload_modes,
            rf"POST {site}\.git/info/lfs/objects/batch": self._offer_uploads,
            "PUT /storage/([0-9a-f]{64})": self._store,
            f"GET {api}/xet-write-token/main": self._grant_xet_token,
            "POST /xet/v1/xorbs/default/([0-9a-f]{64})": self._store_xorb,
            "POST /xet/v1/shards": self._register_files,
            f"POST {api}/commit/main": self._commit,
            f"(?:GET|HEAD) {site}/resolve/([^/]+)/(.+)": self._download,
        }
        if request.token not in ("", READ_TOKEN, WRITE_TOKEN, XET_TOKEN):
            raise refusal(401, "Invalid credentials in Authorization header")
        for pattern, handle in routes.items():
            if match := re.fullmatch(pattern, f"{request.method} {request.path}"):
                reply = handle(request, *match.groups())
                return reply if isinstance(reply, Reply) else Reply(body=reply)
        raise refusal(404, "No such route")

    def _readable(self, request, name):
        repository = self.repositories.get(name)
        if repository is None or (repository.private and not request.token):
            raise refusal(404 if request.token else 401, "Repository not found", "RepoNotFound")
        return repository

    def _writable(self, request, name):
        if request.token != WRITE_TOKEN:
            raise refusal(403 if request.token else 401, "You need a write token")
        return name and self._readable(request, name)

    def _create(self, request):
        self._writable(request, None)
        asked = request.json()
        name = f"{asked['organization']}/{asked['name']}"
        status = 409 if name in self.repositories else 200
        self.repositories.setdefault(name, Repository(private=asked.get("visibility") == "private"))
        return Reply(status, {"url": f"{self.url}/datasets/{name}"})

    def _validate_header(self, request):
        try:
            yaml.safe_load(request.json()["content"].split("---\n")[1])
        except (yaml.YAMLError, IndexError) as error:
            return Reply(400, {"errors": [{"message": str(error)}]})
        return {}

    def _describe(self, request, name, revision):
        repository = self._readable(request, name)
        revision, _ = repository.at(revision)
        return {"id": name, "sha": revision, "private": repository.private, "gated": repository.gated}

    def _entries(self, request, name, revision):
        _, files = self._readable(request, name).at(revision)
        folders = {path[: slash.start()] for path in files for slash in re.finditer("/", path)}
        return [
            *(
                {"type": "directory", "path": folder, "size": 0, "oid": "0" * 40}
                for folder in sorted(folders)
            ),
            *(file_entry(path, content) for path, content in files.items()),
        ]

    def _list(self, request, name, revision, folder):
        prefix = f"{folder}/" if folder else ""
        entries = [e for e in self._entries(request, name, revision) if e["path"].startswith(prefix)]
        if not entries:
            raise refusal(404, "Entry not found", "EntryNotFound")
        recursive = request.query.get("recursive", [""])[0].lower() == "true"
        return [entry for entry in entries if recursive or "/" not in entry["path"].removeprefix(prefix)]

    def _describe_paths(self, request, name, revision):
        asked = parse_qs(request.body.decode())["paths"]
        return [entry for entry in self._entries(request, name, revision) if entry["path"] in asked]

    def _configure(self, request, name):
        repository, asked = self._writable(request, name), request.json()
        repository.gated = asked.get("gated", repository.gated)
        if "visibility" in asked:
            repository.private = asked["visibility"] == "private"
        return {}

    def _choose_upload_modes(self, request, name):
        files = self._writable(request, name).files
        ignored = files.get(".gitignore", b"").decode().split()
        modes = [
            {
                "path": path,
                "uploadMode": "lfs" if path.endswith(LARGE_FILE_SUFFIXES) else "regular",
                "shouldIgnore": any(fnmatch.fnmatch(path, pattern) for pattern in ignored),
                "oid": object_id(path, files[path]) if path in files else None,
            }
            for path in (file["path"] for file in request.json()["files"])
        ]
        return {"files": modes}

    def _offer_uploads(self, request, name):
        self._writable(request, name)
        objects = request.json()["objects"]
        for item in objects:
            if item["oid"] not in self.large_files:
                item["actions"] = {"upload": {"href": f"{self.url}/storage/{item['oid']}"}}
        return {"objects": objects}

    def _store(self, request, checksum):
        if hashlib.sha256(request.body).hexdigest() != checksum:
            raise refusal(400, "The content does not match its checksum")
        self.large_files[checksum] = request.body
        return {}

    def _grant_xet_token(self, request, name):
        self._writable(request, name)
        return {"casUrl": f"{self.url}/xet", "accessToken": XET_TOKEN, "exp": 2**32}

    def _store_xorb(self, request, name):
        self.xorbs[name] = split_chunks(request.body)
        return {"was_inserted": True}

    def _register_files(self, request):
        for content in assemble_files(request.body, self.xorbs):
            self.large_files[hashlib.sha256(content).hexdigest()] = content
        return {"result": 1}

    def _commit(self, request, name):
        repository = self._writable(request, name)
        files = dict(repository.files)
        for line in map(json.loads, request.body.splitlines()):
            kind, value = line["key"], line["value"]
            if kind == "header":
                if value.get("parentCommit", repository.head) != repository.head:
                    raise refusal(412, "A commit has happened since. Please refresh and try again.")
            elif kind == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif kind == "lfsFile" and value["oid"] in self.large_files:
                files[value["path"]] = self.large_files[value["oid"]]
            elif kind == "deletedFile" and value["path"] in files:
                del files[value["path"]]
            else:
                raise refusal(400, f"Cannot apply {kind} to {value['path']}")
        repository.commit(files)
        url = f"{self.url}/datasets/{name}/commit/{repository.head}"
        return {"commitUrl": url, "commitOid": repository.head}

    def _download(self, request, name, revision, path):
        repository = self._readable(request, name)
        if repository.gated and not request.token:
            raise refusal(401, "Access to this dataset is restricted", "GatedRepo")
        revision, files = repository.at(revision)
        if path not in files:
            raise refusal(404, "Entry not found", "EntryNotFound")
        content = files[path]
        headers = {"ETag": f'"{object_id(path, content)}"', "X-Repo-Commit": revision}
        if not (span := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", ""))):
            return Reply(200, content, headers)
        start = int(span[1])
        part = content[start : int(span[2]) + 1 if span[2] else None]
        headers["Content-Range"] = f"bytes {start}-{start + len(part) - 1}/{len(content)}"
        return Reply(206, part, headers)


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.hub.answer(
            Request(self.command, unquote(url.path), parse_qs(url.query), headers, body)
        )
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        if not reply.status:
            return
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {**reply.headers, "Content-Length": len(content)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = _handle

    def log_message(self, *arguments):
        pass
