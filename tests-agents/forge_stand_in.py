"""The little of GitHub's and GitLab's APIs that the scripts of `adopt --forge` use, on loopback."""

import json
import re
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

# Each has a project "app", whose id is its place here. Only the first has issues, and takes requests.
OWNERS = ("acme", "contributor", "stranger")
_DATE = "2020-01-01T00:00:00Z"


@dataclass
class Thread:
    text: str
    resolved: bool = False


@dataclass
class Job:
    name: str
    failed: bool
    # None if it has expired.
    log: str | None


class Forge(ThreadingHTTPServer):
    """`issues` maps a number to a title and a text. `requests` holds the pull or merge requests that were opened.

    `threads`, one on each page, and `jobs` are those of every request.
    """

    def __init__(self, issues):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.issues = issues
        self.requests = []
        self.threads = []
        self.jobs = []

    def open(self, **request):
        self.requests.append(request)
        return len(self.requests)

    def on_branch(self, head):
        """Newest first."""
        return [number for number, request in enumerate(self.requests, 1) if request["head"] == head][::-1]

    def github(self, method, path, body):
        if found := re.fullmatch(r"/repos/acme/app/pulls/(\d+)", path):
            assert method == "PATCH"
            self.requests[int(found[1]) - 1] |= body
            return {"html_url": _pull_url(found[1])}
        if found := re.fullmatch(r"/repos/acme/app/actions/jobs/(\d+)/logs", path):
            log = self.jobs[int(found[1])].log
            return log and "".join(f"{_DATE} {line}\n" for line in (log, "##[error]Exit code 1.", "Cleaning up"))
        assert path == "/graphql", path
        query = body["query"]
        given = body.get("variables") or {}
        if "createPullRequest" in query:
            new = given["input"]
            owner, _, head = new["headRefName"].rpartition(":")
            fields = {"base": new["baseRefName"], "title": new["title"], "body": new["body"]}
            number = self.open(owner=owner or "acme", head=head, **fields)
            return {"data": {"createPullRequest": {"pullRequest": {"id": "PR", "url": _pull_url(number)}}}}
        if "resource(" in query:
            return {"data": {"resource": self._reviews(int(given.get("endCursor", 0)))}}
        assert given["owner"] == "acme", given
        return {"data": {"repository": self._repository(query, given)}}

    def _reviews(self, page):
        nodes = [
            {
                "isResolved": thread.resolved,
                "path": "src/greet.py",
                "line": 1,
                "comments": {"nodes": [{"state": "SUBMITTED", "author": {"login": "reviewer"}, "body": thread.text}]},
            }
            for thread in self.threads[page : page + 1]
        ]
        more = {"hasNextPage": page + 1 < len(self.threads), "endCursor": str(page + 1)}
        approval = {"state": "APPROVED", "author": None, "body": "Fine"}
        return {"latestOpinionatedReviews": {"nodes": [approval]}, "reviewThreads": {"nodes": nodes, "pageInfo": more}}

    def _repository(self, query, given):
        if "IssueByNumber" in query:
            title, text = self.issues[given["number"]]
            return {"hasIssuesEnabled": True, "issue": {"__typename": "Issue", "title": title, "body": text}}
        if "pullRequests" in query:
            numbers = self.on_branch(given.get("headBranch") or given["headRefName"])
            return {"pullRequests": {"nodes": [self._pull_request(number) for number in numbers]}}
        if "statusCheckRollup" in query:
            checks = [
                {
                    "__typename": "CheckRun",
                    "name": job.name,
                    "conclusion": "FAILURE" if job.failed else "SUCCESS",
                    "detailsUrl": f"http://github.localhost/acme/app/actions/runs/5/job/{number}",
                }
                for number, job in enumerate(self.jobs)
            ]
            commit = {"statusCheckRollup": {"contexts": {"nodes": checks}}}
            return {"pullRequest": {"id": "PR", "statusCheckRollup": {"nodes": [{"commit": commit}]}}}
        assert "RepositoryInfo" in query, query
        return {"id": "R", "name": "app", "owner": {"login": "acme"}, "defaultBranchRef": {"name": "main"}}

    def _pull_request(self, number):
        request = self.requests[number - 1]
        return {
            "url": _pull_url(number),
            "state": "OPEN",
            "headRefName": request["head"],
            "isCrossRepository": request["owner"] != "acme",
            "headRepositoryOwner": {"login": request["owner"]},
        }

    def gitlab(self, method, path, query, body):
        project, path = re.fullmatch(r"/api/v4/projects/([^/]+)(.*)", path).groups()
        owner = OWNERS[int(project) - 1] if project.isdigit() else unquote(project).removesuffix("/app")
        if not path:
            return {"id": OWNERS.index(owner) + 1, "path": "app", "path_with_namespace": f"{owner}/app"}
        if (method, path) == ("POST", "/merge_requests"):
            assert body["target_project_id"] == 1
            fields = {"head": body["source_branch"], "base": body["target_branch"], "title": body["title"]}
            return self._merge_request(self.open(owner=owner, **fields, body=body["description"]))
        if path.startswith(("/pipelines/", "/jobs/")):
            return self._pipeline(owner, path, query)
        assert owner == "acme", path
        if found := re.fullmatch(r"/issues/(\d+)", path):
            title, text = self.issues[int(found[1])]
            issue = {"id": 1, "iid": int(found[1]), "title": title, "description": text, "state": "opened"}
            return issue | {"issue_type": "issue", "author": {"username": "someone"}, "created_at": _DATE}
        if path == "/merge_requests":
            return [self._merge_request(number) for number in self.on_branch(query["source_branch"][0])]
        if path.endswith("/discussions"):
            note = {"author": {"username": "reviewer"}, "resolvable": True, "system": False}
            note["position"] = {"new_path": "src/greet.py", "new_line": 1}
            notes = [note | {"body": thread.text, "resolved": thread.resolved} for thread in self.threads]
            return [{"notes": [one]} for one in (*notes, {"system": True, "body": "added 1 commit"})]
        number = int(re.fullmatch(r"/merge_requests/(\d+)", path)[1])
        if method == "PUT":
            self.requests[number - 1]["body"] = body["description"]
        return self._merge_request(number)

    def _pipeline(self, owner, path, query):
        """It runs in the project that has the branch."""
        assert owner == self.requests[0]["owner"]
        if found := re.fullmatch(r"/jobs/(\d+)/trace", path):
            return self.jobs[int(found[1])].log
        assert query["scope"] == ["failed"]
        return [{"id": number, "name": job.name} for number, job in enumerate(self.jobs) if job.failed]

    def _merge_request(self, number):
        source = OWNERS.index(self.requests[number - 1]["owner"]) + 1
        return {
            "iid": number,
            "source_project_id": source,
            "web_url": f"http://gitlab.localhost/acme/app/-/merge_requests/{number}",
            "head_pipeline": {"id": 5, "project_id": source} if self.jobs else None,
        }


def _pull_url(number):
    return f"http://github.localhost/acme/app/pull/{number}"


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        if url.path.startswith("/api/v4/"):
            reply = self.server.gitlab(self.command, url.path, parse_qs(url.query), body)
        else:
            reply = self.server.github(self.command, url.path, body)
        is_log = isinstance(reply, str)
        self.send_response(404 if reply is None else 200)
        self.send_header("Content-Type", "text/plain" if is_log else "application/json")
        self.end_headers()
        self.wfile.write((reply if is_log else json.dumps({} if reply is None else reply)).encode())

    do_GET = do_POST = do_PUT = do_PATCH = answer
