"""The Lua scripts. All may be sent twice without harm."""

import hashlib
from collections.abc import Sequence
from importlib.resources import files

Argument = bytes | str | int | float
Command = tuple[Argument, ...]

SOURCES: dict[Argument, str] = {}


class Script:
    def __init__(self, name: str, *, shard: bool = True) -> None:
        folder = files("leaderboard.index") / "lua"
        shebang, _, body = (folder / f"{name}.lua").read_text(encoding="utf-8").partition("\n")
        prelude = (folder / "shard.lua").read_text(encoding="utf-8") if shard else ""
        source = f"{shebang}\n{prelude}{body}"
        self.sha = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
        SOURCES[self.sha] = source

    def __call__(self, keys: Sequence[str], *arguments: Argument) -> Command:
        return ("EVALSHA", self.sha, len(keys), *keys, *arguments)


count = Script("count")
scan = Script("scan")
sample = Script("sample")
look_up = Script("look_up")
list_players = Script("list_players")
count_changes = Script("count_changes")
list_changes = Script("list_changes")
step_back = Script("step_back")
change_bucket = Script("change_bucket")
change_directory = Script("change_directory")
complete = Script("complete")
probe = Script("probe")
load = Script("load")
finish_load = Script("finish_load")
point = Script("point", shard=False)
write_heartbeat = Script("write_heartbeat", shard=False)
