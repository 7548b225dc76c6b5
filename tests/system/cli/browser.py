# SPDX-License-Identifier: MIT
"""Headless Chromium, driven by the DevTools protocol over a pair of pipes."""
import json
import subprocess

# Chromium reads commands on descriptor 3, and writes responses to 4.
LAUNCH = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
FLAGS = ["--headless", "--no-sandbox", "--disable-gpu", "--no-first-run",
         "--disable-background-networking", "--disable-component-update",
         "--disable-crash-reporter", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]


class Browser:
    def __init__(self, program, profile):
        self.process = subprocess.Popen(
            ["sh", "-c", LAUNCH, "sh", program, *FLAGS,
             f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL)
        self.receive_buffer = b""
        self.events = []
        self.session = {}
        target = self.call_method("Target.createTarget", url="about:blank")
        self.session = self.call_method("Target.attachToTarget", flatten=True,
                                        **target)
        for domain in "Page", "Network", "Log":
            self.call_method(f"{domain}.enable")

    def close(self):
        self.process.communicate()

    def receive_message(self):
        while b"\0" not in self.receive_buffer:
            data = self.process.stdout.read1()
            assert data, "the browser closed its pipe"
            self.receive_buffer += data
        message, self.receive_buffer = self.receive_buffer.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call_method(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (response := self.receive_message()):
            pass
        assert "result" in response, response
        return response["result"]

    def get_events(self, method):
        return [event["params"] for event in self.events
                if event.get("method") == method]

    def open_page(self, path, scheme, width, height=800):
        self.call_method("Emulation.setEmulatedMedia", features=[{
            "name": "prefers-color-scheme", "value": scheme}])
        self.call_method("Emulation.setDeviceMetricsOverride", width=width,
                         height=height, deviceScaleFactor=1, mobile=False)
        self.events = []
        self.call_method("Page.navigate", url=path.as_uri())
        while not self.get_events("Page.loadEventFired"):
            self.receive_message()

    def evaluate_script(self, expression):
        response = self.call_method("Runtime.evaluate", expression=expression,
                                    returnByValue=True)
        assert "exceptionDetails" not in response, response
        return response["result"].get("value")
