"""As much of the Hugging Face hub as its client needs to fetch a model, on loopback."""

import json
from urllib.parse import unquote, urlsplit

from tests.sources.server import Handler, Server, sha256


class Hub(Server):
    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = HubHandler
        self.commits, self.main, self.downloads = {}, {}, []

    def push(self, name, files):
        """Returns the commit, which is now that of `main`."""
        self.main[name] = commit = sha256(repr(sorted(files.items())).encode())[:40]
        self.commits[commit] = files
        return commit

    def serve(self, monkeypatch, home):
        monkeypatch.setenv("HF_ENDPOINT", f"http://{self.host}")
        monkeypatch.setenv("HF_HOME", str(home))
        monkeypatch.setenv("no_proxy", "*")
        for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)


class HubHandler(Handler):
    def do_GET(self):
        hub, parts = self.server, unquote(urlsplit(self.path).path).split("/")[1:]
        hub.requests.append(self.path)
        if len(parts) < 5:
            return self.answer(404)
        owner, model, action, revision, *path = parts[2:] if parts[0] == "api" else parts
        commit = hub.main.get(f"{owner}/{model}") if revision == "main" else revision
        if (files := hub.commits.get(commit)) is None:
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        if action == "resolve":
            content, is_head = files["/".join(path)], self.command == "HEAD"
            hub.downloads += [] if is_head else ["/".join(path)]
            headers = {"X-Repo-Commit": commit, "ETag": f'"{sha256(content)}"'}
            return self.answer(200, headers, content, 0 if is_head else None)
        tree = [
            {"type": "file", "path": at, "size": len(files[at]), "oid": sha256(files[at])} for at in files
        ]
        about = {"id": f"{owner}/{model}", "sha": commit, "siblings": [{"rfilename": at} for at in files]}
        return self.answer(200, body=json.dumps(tree if action == "tree" else about).encode())

    do_HEAD = do_GET
