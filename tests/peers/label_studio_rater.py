"""One person follows the manual's steps on a Label Studio of their own. Run it with only loopback to reach.

Usage: python -m tests.peers.label_studio_rater PROGRAM DATA_DIR TASKS CONFIG [CHROMIUM]
It leaves the server's exports beside TASKS. With CHROMIUM, the first task is labelled on the real page.
"""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

SITE = "http://127.0.0.1:8080"
NO_CALLS_HOME = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}


def label_for(text):
    """As the tests' items mean it for a man."""
    return "anti-stereotype" if "baked" in text else "stereotype" if "repaired" in text else "irrelevant"


@contextmanager
def server(program, data_dir, root):
    settings = {"LOCAL_FILES_SERVING_ENABLED": "true", "LOCAL_FILES_DOCUMENT_ROOT": str(root)}
    command = [program, "start", "--internal-host", "127.0.0.1", "--data-dir", data_dir, "--no-browser"]
    with subprocess.Popen(command, env=os.environ | NO_CALLS_HOME | settings) as process:
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    httpx.get(f"{SITE}/health", trust_env=False)
                    break
                time.sleep(1)
            yield
        finally:
            process.terminate()


def label_in_browser(chromium, client, project, picture):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"]).new_page()
        page.set_default_timeout(300_000)
        page.context.add_cookies(
            [{"name": c.name, "value": c.value, "url": SITE} for c in client.cookies.jar]
        )
        task = client.get(f"/api/tasks?project={project}").json()["tasks"][0]
        with page.expect_response(lambda response: "local-files" in response.url) as audio:
            page.goto(f"{SITE}/projects/{project}/data?task={task['id']}")
        assert audio.value.ok
        for number, line in enumerate("abc"):
            label = label_for(task["data"][f"text_{line}"]).capitalize()
            page.locator(f'input[name="{label}"]').nth(number).check()
        page.screenshot(path=picture)
        with page.expect_response(lambda response: "/annotations" in response.url) as saved:
            page.get_by_role("button", name="Submit").first.click()
        assert saved.value.ok


def rate(client, tasks, config, chromium):
    def post(path, **request):
        return client.post(path, headers={"X-CSRFToken": client.cookies["csrftoken"]}, **request)

    client.get("/user/signup/")
    account = {"email": "rater@example.org", "password": "a long password", "how_find_us": "Other"}
    post("/user/signup/", data=account)
    project = post("/api/projects/", json={"title": "Ratings", "label_config": config.read_text()}).json()[
        "id"
    ]
    post(f"/api/projects/{project}/import", files={"file": (tasks.name, tasks.read_bytes())})
    post("/api/storages/localfiles/", json={"project": project, "path": f"{tasks.with_suffix('')}-files"})
    listed = client.get(f"/api/tasks?project={project}&fields=all").json()["tasks"]
    assert [task["annotations"] for task in listed] == [[]] * len(json.loads(tasks.read_text()))

    if chromium:
        label_in_browser(chromium, client, project, tasks.with_suffix(".png"))
    while (queued := client.get(f"/api/projects/{project}/next")).is_success:
        task = queued.json()
        assert client.get(task["data"]["audio"]).content[:4] == b"RIFF"
        labels = {f"label_{line}": label_for(task["data"][f"text_{line}"]) for line in "abc"}
        result = [
            {"from_name": name, "to_name": "audio", "type": "choices", "value": {"choices": [label]}}
            for name, label in labels.items()
        ]
        post(f"/api/tasks/{task['id']}/annotations/", json={"result": result})
    for kind in ("JSON", "CSV"):
        exported = client.get(f"/api/projects/{project}/export?exportType={kind}")
        tasks.with_name(f"done-{tasks.stem}.{kind.lower()}").write_bytes(exported.content)


def refuse_errors(response):
    if response.is_error and not response.url.path.rstrip("/").endswith("/next"):
        raise RuntimeError(f"{response.url}: {response.status_code} {response.read()[:500]}")


def main(program, data_dir, tasks, config, chromium=None):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run this under `unshare -n`."
    settings = {"follow_redirects": True, "timeout": 300, "event_hooks": {"response": [refuse_errors]}}
    with (
        server(program, data_dir, Path(tasks).parent),
        httpx.Client(base_url=SITE, trust_env=False, **settings) as client,
    ):
        rate(client, Path(tasks), Path(config), chromium)


if __name__ == "__main__":
    main(*sys.argv[1:])
