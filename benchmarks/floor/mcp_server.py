"""A small stdio MCP server for benchmarks and tests: mcp_server.py TAG [OPTION...]. The tag BIG has odd tools."""

import argparse
import json
import os
import sys
import time
from pathlib import Path

RULER = "".join(f"{mark:09d}|" for mark in range(10, 20001, 10))  # shows where text is cut


def tools_of(args):
    question = {"q": {"type": "string", "description": f"ZZ_{args.tag}_PARAM"}}
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object", "properties": question}
    tools = [{"name": "echo", "title": "ZZ_TITLE", "description": f"ZZ_{args.tag}_ECHO"}]
    if args.tag == "BIG":
        long_schema = {"type": "object", "properties": {"q": {"type": "string", "description": RULER[:5000]}}}
        tools += [
            {"name": "long", "description": RULER, "inputSchema": long_schema},
            {"name": "odd.name/x", "description": "ZZ_ODD", "outputSchema": {"type": "object"}},
            {"name": "pinned", "description": "ZZ_PINNED", "_meta": {"anthropic/alwaysLoad": True}},
        ]
    extra = int(args.tools_from.read_text()) if args.tools_from else args.tools
    tools += [{"name": f"t{number}", "description": "filler text " * 80} for number in range(extra)]
    if args.rotate:
        with args.rotate.open("a") as starts:
            turn = starts.tell() % len(tools)
            starts.write(".")
        tools = tools[turn:] + tools[:turn]
    return [{"inputSchema": schema, **tool} for tool in tools]


def answer(request, args, tools):
    if request["method"] == "initialize":
        instructions = RULER if args.tag == "BIG" else f"ZZ_{args.tag}_INSTR {os.environ.get('TOKEN', '')}".strip()
        capabilities = {"tools": {}, **({"resources": {}} if args.tag == "BIG" else {})}
        greeting = {"protocolVersion": "2025-06-18", "serverInfo": {"name": args.tag, "version": "1"}}
        return {"result": {**greeting, "capabilities": capabilities, "instructions": instructions}}
    if request["method"] == "tools/list":
        if args.fault == "die":
            sys.exit(f"cannot sign in with {os.environ.get('TOKEN')}")
        if args.fault == "hang":
            time.sleep(60)
        first = int((request.get("params") or {}).get("cursor", 0))
        following = 1 if args.fault == "endless" else first + args.page
        more = {"nextCursor": str(following)} if following < len(tools) or args.fault == "endless" else {}
        return {"result": {"tools": tools[first : first + args.page], **more}}
    if request["method"] == "resources/list":
        return {"result": {"resources": [{"uri": "demo://a", "name": "a"}]}}
    return {"error": {"code": -32601, "message": "unknown method"}}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tag")
    parser.add_argument("--tools", type=int, default=0, help="so many further tools")
    parser.add_argument("--tools-from", type=Path, help="a file with that number")
    parser.add_argument("--page", type=int, default=1000, help="tools per page")
    parser.add_argument("--rotate", type=Path, help="a file that counts starts, to list in another order each time")
    parser.add_argument("--fault", choices=("die", "hang", "endless", "chatter"))
    args = parser.parse_args()
    tools = tools_of(args)
    if args.fault == "chatter":
        print("Server is starting", flush=True)
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer(request, args, tools)}), flush=True)


if __name__ == "__main__":
    main()
