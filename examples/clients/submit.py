"""Usage: python3 submit.py SUBMIT_FILE [INPUT...]"""

import asyncio
import json
import os
import ssl
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests
import websockets.client

URL = os.environ["TROUPE_URL"]
HEADERS = {"Authorization": "Bearer " + os.environ["TROUPE_TOKEN"]}
AUTHORITY = os.environ.get("TROUPE_AUTHORITY")


def api(method: str, route: str, **options: Any) -> requests.Response:
    answer = requests.request(
        method, URL + quote(route), headers=HEADERS, verify=AUTHORITY or True, **options
    )
    if not answer.ok:
        sys.exit(answer.json()["error"])
    return answer


async def messages(route: str, request: object = None) -> AsyncIterator[dict[str, Any]]:
    tls = ssl.create_default_context(cafile=AUTHORITY) if URL.startswith("https") else None
    address = URL.replace("http", "ws", 1) + route
    async with websockets.client.connect(address, extra_headers=HEADERS, ssl=tls, max_size=None) as socket:
        if request:
            await socket.send(json.dumps(request))
        async for text in socket:
            message = json.loads(text)
            if "error" in message:
                sys.exit(message["error"])
            yield message


async def print_output(job: str) -> None:
    if api("GET", f"/v1/jobs/{job}").json()["Out"] != "/dev/null":
        async for message in messages(f"/v1/tail?job={job}"):
            print(message.get("text", ""), end="", flush=True)


async def run(submission: dict[str, str]) -> tuple[int, bool]:
    """Queues the jobs, and shows the first one's output. Returns their cluster and whether all succeeded."""
    user = api("GET", "/v1/node").json()["user"]
    request = {"method": "POST", "path": "/v1/submissions", "body": submission}
    ends: dict[str, dict[str, Any]] = {}
    jobs: set[str] = set()
    async for message in messages(f"/v1/events?owners={quote(user)}&events=terminated,held,removed", request):
        if message["event"] != "reply":
            ends[message["job"]] = message  # A quick job can end before the reply comes.
        elif message["status"] != 201:
            sys.exit(message["body"]["error"])
        else:
            cluster = message["body"]["cluster"]
            jobs = {f"{cluster}.{proc}" for proc in range(message["body"]["count"])}
            print("Submitted cluster", cluster)
            output = asyncio.create_task(print_output(f"{cluster}.0"))
        if jobs and jobs <= ends.keys():
            break
    if held := [ends[job] for job in jobs if ends[job]["event"] == "held"]:
        sys.exit(f"Job {held[0]['job']} is held: {held[0].get('reason')}")
    await output
    return cluster, all(ends[job].get("exit_code") == 0 for job in jobs)


def download(cluster: int) -> None:
    after = ""
    while after is not None:
        page = api("GET", f"/v1/jobs/{cluster}/files", params={"after": after}).json()
        for name in (each["name"] for each in page["files"] if each["result"]):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            with open(name, "wb") as file:
                file.writelines(
                    api("GET", f"/v1/jobs/{cluster}/files/{name}", stream=True).iter_content(1 << 20)
                )
            print("Fetched", name)
        after = page["next"]


def main(submit_file: str, *inputs: str) -> int:
    spool = api("POST", "/v1/spools").json()["spool"]
    for name in inputs:
        with open(name, "rb") as file:
            api("PUT", f"/v1/spools/{spool}/files/{name}", data=file)
    text = Path(submit_file).read_text()
    cluster, succeeded = asyncio.run(run({"text": text, "name": submit_file, "spool": spool}))
    download(cluster)
    api("DELETE", f"/v1/spools/{spool}")
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
