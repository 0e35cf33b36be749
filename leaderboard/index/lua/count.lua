#!lua flags=no-writes
-- ARGV: version, stamp, keys... Gives, for each key, how many of the bucket's keys sort before it at that version.
local tags = tags_from(open_to_read('ZCARD', tonumber(ARGV[1]), tonumber(ARGV[2])))
local counts = {}
for i = 3, #ARGV do
  local key = ARGV[i]
  local count = redis.call('ZLEXCOUNT', LIVE, '-', '(' .. key)
  for _, t in ipairs(tags) do
    count = count - redis.call('ZLEXCOUNT', UNDO, '[' .. t .. '+', '(' .. t .. '+' .. key)
      + redis.call('ZLEXCOUNT', UNDO, '[' .. t .. '-', '(' .. t .. '-' .. key)
  end
  counts[i - 2] = count
end
return counts
