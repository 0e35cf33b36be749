#!lua flags=no-writes
-- ARGV: version, stamp, a first version (left out), a last version, most versions to visit, keys...
-- Gives how many keys the bucket gained before each key in the versions visited, and the version that they reach.
local _, shard = open_to_read('ZCARD', tonumber(ARGV[1]), tonumber(ARGV[2]))
local reached, last, gains = tonumber(ARGV[3]), tonumber(ARGV[4]), {}
if shard.completed < last then lost('has gone back in time') end
for i = 6, #ARGV do gains[i - 5] = 0 end
for _ = 1, tonumber(ARGV[5]) do
  reached = first_change_after(reached)
  if not reached or reached > last then return { gains, last } end
  local t = tag(reached)
  for i = 6, #ARGV do gains[i - 5] = gains[i - 5] + gain_before(t, ARGV[i]) end
end
return { gains, reached }
