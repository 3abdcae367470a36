"""The replies of one file by conversation, each counted once."""

from collections import defaultdict

from prefixlint.core.transcripts import Project
from prefixlint.traffic.usage.records import Conversation, Reply

_SHORTEST_UNIQUE_ID = 16


class Threads:
    """The thread named "" holds the replies whose conversation is unknown, and side calls such as compaction."""

    def __init__(self, project: Project | None) -> None:
        self._project = project
        self.conversations: defaultdict[str, Conversation] = defaultdict(Conversation)
        self.compacted: set[str] = set()
        """The threads whose next reply follows a compaction."""
        self.folders: dict[str, bool] = {}
        """The working directories that were seen, and whether each is in scope."""
        self._latest: dict[str, Reply] = {}
        self._reused_ids: set[str] = set()

    def wants(self, cwd: str) -> bool:
        if cwd not in self.folders:
            self.folders[cwd] = self._project is None or cwd in self._project
        return self.folders[cwd]

    def add(self, reply: Reply, thread: str) -> Reply:
        """Return the reply as it is kept, which is an earlier one if this is another row of it."""
        if reply.id and (known := self._latest.setdefault(reply.id, reply)) is not reply:
            if _is_same_call(known, reply):
                known.absorb(reply)
                return known
            self._reused_ids.add(reply.id)
            self._latest[reply.id] = reply
        if thread in self.compacted:
            self.compacted.remove(thread)
            reply.compacted = True
        self.conversations[thread].replies.append(reply)
        return reply

    def finished(self) -> dict[str, Conversation]:
        """Give each reply the id by which a copy of it in another file is recognised."""
        for conversation in self.conversations.values():
            for reply in conversation.replies:
                if reply.id:
                    is_unique = len(reply.id) >= _SHORTEST_UNIQUE_ID and reply.id not in self._reused_ids
                    reply.id = f"{reply.id} {reply.prompt}" if is_unique else f"{reply.id} {reply.prompt} {reply.time}"
        return self.conversations


def _is_same_call(known: Reply, row: Reply) -> bool:
    """Some gateways give every reply the same id, so the counters and the time must agree too."""
    if not known.prompt or not row.prompt:
        return True
    is_prompt = known.time is None or row.time is None or abs(row.time - known.time) < 1
    if known.prompt == row.prompt:
        return is_prompt or not known.finished or (len(row.id) >= _SHORTEST_UNIQUE_ID and known.output == row.output)
    return not known.finished and row.finished and len(row.id) >= _SHORTEST_UNIQUE_ID
