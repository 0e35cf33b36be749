#!lua flags=no-writes
-- ARGV: version, stamp, low (included), high (left out), limit, 1 to go backwards.
-- Gives up to `limit` live keys from one end of the range, and the later changes to the stretch that they cover,
-- oldest first.
local tags = tags_from(open_to_read('ZCARD', tonumber(ARGV[1]), tonumber(ARGV[2])))
local low, high, limit = ARGV[3], ARGV[4], tonumber(ARGV[5])
local live
if ARGV[6] == '1' then
  live = redis.call('ZREVRANGEBYLEX', LIVE, '(' .. high, '[' .. low, 'LIMIT', 0, limit)
  if #live == limit then low = live[limit] end
else
  live = redis.call('ZRANGEBYLEX', LIVE, '[' .. low, '(' .. high, 'LIMIT', 0, limit)
  if #live == limit then high = live[limit] .. '\0' end
end
local changes = {}
for _, t in ipairs(tags) do
  for _, prefix in ipairs({ t .. '+', t .. '-' }) do
    for _, change in ipairs(redis.call('ZRANGEBYLEX', UNDO, '[' .. prefix .. low, '(' .. prefix .. high)) do
      changes[#changes + 1] = change
    end
  end
end
return { live, changes }
