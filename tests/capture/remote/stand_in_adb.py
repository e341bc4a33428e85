"""Behaves as adb's manual says. A device is a shell on this machine, whose PATH has only the programs beside this."""

import argparse
import json
import os
import sys
from pathlib import Path

HERE = Path(sys.argv[0]).parent

parser = argparse.ArgumentParser()
parser.add_argument("-H", default="localhost")
parser.add_argument("-s", default=os.environ.get("ANDROID_SERIAL"))
parser.add_argument("words", nargs=argparse.REMAINDER)
given = parser.parse_args()
states = json.loads((HERE / "servers.json").read_text()).get(given.H)
if states is None:
    sys.exit(f"adb: failed to check server version: cannot connect to daemon at tcp:{given.H}:5037")

if given.words == ["devices", "-l"]:
    print("List of devices attached")
    for number, (serial, state) in enumerate(states.items(), 1):
        details = "product:sun model:Test_Phone device:sun " if state == "device" else ""
        print(f"{serial:<22} {state} usb:1-{number} {details}transport_id:{number}")
    print()
    sys.exit()

if given.words[:2] != ["shell", "-T"]:
    sys.exit("adb: unknown command")
if not given.s and len(states) != 1:
    sys.exit("adb: more than one device/emulator" if states else "adb: no devices/emulators found")
state = states.get(given.s or next(iter(states)))
if state != "device":
    sys.exit(f"adb: device {state}" if state else f"adb: device '{given.s}' not found")
os.execve("/bin/sh", ["sh", "-c", " ".join(given.words[2:])], {"PATH": str(HERE)})  # adb escapes nothing
