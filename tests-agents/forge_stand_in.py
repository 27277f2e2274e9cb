"""The little of GitHub's and GitLab's APIs that the scripts of `adopt --forge` use, on loopback."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Forge(ThreadingHTTPServer):
    """`issues` maps a number to a title and a text. `requests` holds the pull or merge requests that were opened."""

    def __init__(self, issues):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address, self.issues, self.requests = f"127.0.0.1:{self.server_port}", issues, []

    def open(self, **request):
        self.requests.append(request)
        return len(self.requests)

    def on_branch(self, head):
        return [number for number, request in enumerate(self.requests, 1) if request["head"] == head]

    def github(self, method, path, body):
        if found := re.fullmatch(r"/repos/acme/app/pulls/(\d+)", path):
            assert method == "PATCH"
            self.requests[int(found[1]) - 1] |= body
            return {"html_url": _pull_url(found[1])}
        assert path == "/graphql", path
        query, given = body["query"], body.get("variables") or {}
        if "createPullRequest" in query:
            new = given["input"]
            number = self.open(head=new["headRefName"], base=new["baseRefName"], title=new["title"], body=new["body"])
            return {"data": {"createPullRequest": {"pullRequest": {"id": "PR", "url": _pull_url(number)}}}}
        if "IssueByNumber" in query:
            if given["number"] not in self.issues:
                return {"errors": [{"type": "NOT_FOUND", "message": "Could not resolve to an issue"}]}
            title, text = self.issues[given["number"]]
            found = {"hasIssuesEnabled": True, "issue": {"__typename": "Issue", "title": title, "body": text}}
        elif "pullRequests" in query:
            numbers = self.on_branch(given.get("headBranch") or given["headRefName"])
            nodes = [{"number": number, "isCrossRepository": False} for number in numbers]
            found = {"pullRequests": {"nodes": nodes}}
        else:
            assert "RepositoryInfo" in query, query
            found = {"id": "R", "name": "app", "owner": {"login": "acme"}, "defaultBranchRef": {"name": "main"}}
        return {"data": {"repository": found}}

    def gitlab(self, method, path, query, body):
        path = re.sub(r"^/api/v4/projects/[^/]+", "", path)
        if not path:
            project = {"id": 1, "path": "app", "path_with_namespace": "acme/app", "default_branch": "main"}
            return project | {
                "http_url_to_repo": "http://gitlab.localhost/acme/app.git",
                "merge_requests_enabled": True,
                "merge_requests_access_level": "enabled",
            }
        if found := re.fullmatch(r"/issues/(\d+)", path):
            title, text = self.issues[int(found[1])]
            issue = {"id": 1, "iid": int(found[1]), "title": title, "description": text, "state": "opened"}
            return issue | {
                "issue_type": "issue",
                "author": {"username": "someone"},
                "created_at": "2020-01-01T00:00:00Z",
            }
        if (method, path) == ("GET", "/merge_requests"):
            return [self._merge_request(number) for number in self.on_branch(query["source_branch"][0])]
        if (method, path) == ("POST", "/merge_requests"):
            fields = {"head": body["source_branch"], "base": body["target_branch"], "title": body["title"]}
            return self._merge_request(self.open(**fields, body=body["description"]))
        number = int(re.fullmatch(r"/merge_requests/(\d+)", path)[1])
        if method == "PUT":
            self.requests[number - 1]["body"] = body["description"]
        return self._merge_request(number)

    def _merge_request(self, number):
        request = self.requests[number - 1]
        fields = {"id": number, "iid": number, "state": "opened", "title": request["title"], "author": {"id": 1}}
        return fields | {"source_branch": request["head"], "created_at": "2020-01-01T00:00:00Z"}


def _pull_url(number):
    return f"http://github.localhost/acme/app/pull/{number}"


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        url, body = urlsplit(self.path), json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        if url.path.startswith("/api/v4/"):
            reply = self.server.gitlab(self.command, url.path, parse_qs(url.query), body)
        else:
            reply = self.server.github(self.command, url.path, body)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PUT = do_PATCH = answer
