"""One interface for inspecting and damaging both kinds of remote cache: a directory and Redis."""

from pathlib import Path

from redis_server import Redis


class SharedDirectory:
    def __init__(self, root: Path):
        self.root, self.url = root, f"file://{root}"

    def _files(self) -> list[Path]:
        return [path for path in self.root.glob("1/*/*/*") if len(path.name) == 64]

    def count(self) -> int:
        return len(self._files())

    def entries(self) -> list[bytes]:
        return [path.read_bytes() for path in self._files()]

    def damage(self) -> None:
        for path in self._files():
            path.write_bytes(path.read_bytes()[:100])


class SharedServer:
    def __init__(self, redis: Redis):
        self.redis, self.url = redis, redis.url

    def _for_each(self, action: str) -> list[str]:
        """Runs the Lua `action` with each entry as `value`, and returns the Lua list `out`."""
        script = f"""local out = {{}}
            for _, key in ipairs(redis.call('keys', 'warmjit:1:' .. string.rep('?', 64))) do
                for _, field in ipairs(redis.call('hkeys', key)) do
                    local value = redis.call('hget', key, field)
                    {action}
                end
            end
            return out"""
        return self.redis("eval", script, "0")

    def count(self) -> int:
        return len(self.entries())

    def entries(self) -> list[bytes]:
        in_hex = "value:gsub('.', function(c) return string.format('%02x', c:byte()) end)"
        return [bytes.fromhex(text) for text in self._for_each(f"out[#out + 1] = ({in_hex})")]

    def damage(self) -> None:
        self._for_each("redis.call('hset', key, field, value:sub(1, 100))")
