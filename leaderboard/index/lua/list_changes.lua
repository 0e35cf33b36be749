#!lua flags=no-writes
-- ARGV: version, stamp, ZCARD or HLEN, an undo member or a tag (left out), a last version, limit.
-- Gives the undo members that follow, up to the end of that version, which must be complete.
local _, shard = open_to_read(ARGV[3], tonumber(ARGV[1]), tonumber(ARGV[2]))
local last = tonumber(ARGV[5])
if shard.completed < last then lost('has gone back in time') end
return redis.call('ZRANGEBYLEX', UNDO, '(' .. ARGV[4], '(' .. tag(last + 1), 'LIMIT', 0, ARGV[6])
