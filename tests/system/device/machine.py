# SPDX-License-Identifier: MIT
"""A QEMU under test, driven over QMP and, with no firmware, over qtest."""
import base64
import json
import socket
import subprocess

import harness
import jobs

NPU = 0x1001B000
REGISTERS = {
    "status": 0x0C, "control": 0x10, "irq_state": 0x14, "job_base": 0x20,
    "job_count": 0x24, "timeout_cycles": 0x2C, "result_code": 0x34,
    "completed_descriptors": 0x38, "fault_descriptor": 0x3C,
    "fault_code": 0x40, "fault_address": 0x44, "fault_info": 0x48,
}
START, ABORT = 1, 2
BUSY = 2
SECOND = 10**9


class Machine:
    """`options` go to -M. Without -kernel in `arguments`, use qtest."""

    def __init__(self, test, options="", *arguments):
        self.stderr_path = test.scratch / f"stderr-{id(self)}"
        test_socket, qemu_socket = socket.socketpair()
        guest = ["-serial", "stdio"] if "-kernel" in arguments else [
            "-accel", "qtest", "-qtest", "stdio", "-qtest-log", "/dev/null"]
        with qemu_socket, self.stderr_path.open("w") as stderr_file:
            self.process = subprocess.Popen(
                [harness.QEMU, "-M", f"retrosoc-mini,{options}".rstrip(","),
                 "-nodefaults", "-display", "none", "-qmp", "chardev:qmp",
                 "-chardev", f"socket,id=qmp,fd={qemu_socket.fileno()}",
                 *guest, *map(str, arguments)],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                stderr=stderr_file, pass_fds=[qemu_socket.fileno()], text=True,
                cwd=test.scratch)
        test.addCleanup(self.kill)
        test_socket.settimeout(harness.TIMEOUT)
        with test_socket:
            self.channel = test_socket.makefile("rw")
        self.events = []
        self.receive_message()
        self.execute_qmp("qmp_capabilities")

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def read_log(self):
        return self.stderr_path.read_text()

    def receive_message(self):
        line = self.channel.readline()
        assert line, f"QEMU closed the QMP socket: {self.read_log()}"
        message = json.loads(line)
        if "event" in message:
            self.events.append(message["event"])
        return message

    def execute_qmp(self, command, **arguments):
        print(json.dumps({"execute": command, "arguments": arguments}),
              file=self.channel, flush=True)
        while "event" in (reply := self.receive_message()):
            pass
        assert "return" in reply, reply
        return reply["return"]

    def wait_for_event(self, event):
        while event not in self.events:
            self.receive_message()
        self.events.remove(event)

    def execute_hmp(self, line):
        reply = self.execute_qmp(
            "human-monitor-command", **{"command-line": line})
        return reply.replace("\r\n", "\n")

    def get_property(self, name):
        return self.execute_qmp("qom-get", path="/machine/npu", property=name)

    def set_property(self, name, value):
        self.execute_qmp(
            "qom-set", path="/machine/npu", property=name, value=value)

    def reset_system(self):
        self.execute_qmp("system_reset")
        self.wait_for_event("RESET")

    def get_migration_status(self):
        return self.execute_qmp("query-migrate").get("status")

    def migrate(self, command, path):
        self.execute_qmp("migrate-set-capabilities",
                         capabilities=[{"capability": "events", "state": True}])
        self.execute_qmp(command, uri=f"file:{path}")
        while (state := self.get_migration_status()) != "completed":
            assert state != "failed", self.read_log()
            self.wait_for_event("MIGRATION")

    def quit(self):
        self.execute_qmp("quit")
        assert self.process.wait() == 0, self.read_log()

    def execute_qtest(self, line):
        print(line, file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline().split()
        assert reply[:1] == ["OK"], f"{line[:40]}: {reply} {self.read_log()}"
        return reply[-1]

    def write_memory(self, address, data):
        text = base64.b64encode(data).decode()
        self.execute_qtest(f"b64write {address} {len(data)} {text}")

    def read_memory(self, address, length):
        return base64.b64decode(
            self.execute_qtest(f"b64read {address} {length}"))

    def read_register(self, name):
        return int(self.execute_qtest(f"readl {NPU + REGISTERS[name]}"), 0)

    def write_register(self, name, value):
        self.execute_qtest(f"writel {NPU + REGISTERS[name]} {value}")

    def step_clock(self, ns=SECOND):
        self.execute_qtest(f"clock_step {ns}")

    def load_job(self, case):
        """Write the job of `case` to memory and to the job registers."""
        for address, data in jobs.get_images(case):
            self.write_memory(address, data)
        self.write_register("irq_state", 7)
        self.write_register("job_base", case["job_base"])
        self.write_register("job_count", len(case["descriptors"]))
        self.write_register("timeout_cycles", case["timeout_cycles"])

    def start_job(self, case):
        self.load_job(case)
        self.write_register("control", START)

    def run_job(self, case):
        self.start_job(case)
        self.step_clock()

    def get_counters(self):
        return {name.replace("-", "_"): value
                for name, value in self.get_property("counters").items()}
