"""What the gateway takes from a browser, and what it refuses, asked without one."""

import http.client
import unittest
from urllib.parse import urlsplit

from nodes import NodeTest

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def fetch(url: str, headers: dict[str, str] | None = None, method: str = "GET") -> http.client.HTTPResponse:
    """Returns the head of the answer, and follows no redirection."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    try:
        connection.request(method, url.removeprefix(f"http://{parts.netloc}"), headers=headers or {})
        return connection.getresponse()
    finally:
        connection.close()


class Sessions(NodeTest):
    def setUp(self) -> None:
        super().setUp()
        self.link = self.pool.run("web")
        self.origin = self.link.split("/sign-in")[0]
        self.set_cookie = fetch(self.link).headers["Set-Cookie"]
        self.cookie = {"Cookie": self.set_cookie.split(";")[0]}

    def test_a_link_works_once(self) -> None:
        self.assertIn("HttpOnly; SameSite=Strict", self.set_cookie)
        self.assertEqual(fetch(f"{self.origin}/v1/totals", self.cookie).status, 200)
        self.assertEqual(fetch(f"{self.origin}/v1/totals").status, 401)
        again = fetch(self.link)
        self.assertEqual((again.status, again.headers["Set-Cookie"]), (403, None))

    def test_the_page_may_load_only_its_own_files(self) -> None:
        policy = fetch(f"{self.origin}/").headers["Content-Security-Policy"]
        self.assertIn("default-src 'none'; script-src 'self';", policy)
        self.assertNotIn("unsafe", policy)

    def test_a_session_counts_only_from_its_own_page(self) -> None:
        requests = [("POST", "/v1/clusters", {}, 201), ("GET", "/v1/events", UPGRADE, 101)]
        for method, path, extra, accepted in requests:
            for origin in [None, "null", "http://example.org", "http://127.0.0.1:1", self.origin]:
                headers = self.cookie | extra | ({"Origin": origin} if origin else {})
                status = fetch(self.origin + path, headers, method).status
                self.assertEqual(status, accepted if origin == self.origin else 403, f"{path} from {origin}")
        from_another_port = self.cookie | {"Sec-Fetch-Site": "same-site"}
        self.assertEqual(fetch(f"{self.origin}/v1/totals", from_another_port).status, 403)

    def test_another_name_for_this_machine_is_refused(self) -> None:
        host = {"Host": f"example.org:{urlsplit(self.origin).port}"}
        for path in ["/", "/v1/totals", "/sign-in?code=0"]:
            self.assertEqual(fetch(self.origin + path, self.cookie | host).status, 403, path)

    def test_tokens_need_no_origin(self) -> None:
        bearer = {"Authorization": f"Bearer {self.pool.run('token')}"}
        self.assertEqual(fetch(f"{self.origin}/v1/clusters", bearer | {"Host": "proxy"}, "POST").status, 201)
        self.assertEqual(fetch(f"{self.origin}/v1/events", bearer | UPGRADE).status, 101)
        foreign = bearer | {"Origin": "http://example.org"}
        self.assertEqual(fetch(f"{self.origin}/v1/totals", foreign).status, 403)

    def test_bad_questions_about_the_past_are_refused(self) -> None:
        for path in ["activity?step=0", "activity?step=x", "jobs/1/timeline", "jobs/1.0/timeline?after=-1"]:
            self.assertEqual(fetch(f"{self.origin}/v1/{path}", self.cookie).status, 400, path)
        self.assertEqual(fetch(f"{self.origin}/v1/jobs/1.0/timeline?after=99", self.cookie).status, 200)


if __name__ == "__main__":
    unittest.main(verbosity=2)
