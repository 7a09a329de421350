"""Validates MCP messages against the published wire schemas, with a validator that is not roxy's.

Reads lines of [revision, definition, value] and answers each with a JSON list of faults.
"""

import functools
import json
import pathlib
import sys

import jsonschema


@functools.cache
def validator(revision, definition):
    schema = json.loads(pathlib.Path(sys.argv[1], f"{revision}.json").read_text(encoding="utf-8"))
    section = "$defs" if "$defs" in schema else "definitions"
    return jsonschema.validators.validator_for(schema)({**schema, "$ref": f"#/{section}/{definition}"})


print("ready", flush=True)
for line in sys.stdin.buffer:
    revision, definition, value = json.loads(line)
    faults = validator(revision, definition).iter_errors(value)
    print(json.dumps([f"{list(fault.absolute_path)}: {fault.message[:300]}" for fault in faults]), flush=True)
