#!lua flags=no-writes
-- ARGV: version, stamp, low (included), high (left out), limit, 1 to go backwards.
-- Covers a stretch at one end of the range. It ends after `limit` live keys, or sooner if it has many later changes.
-- Gives the live keys, the later changes with the oldest version first, and the other end of the stretch.
-- Both lists may go on beyond that end.
local MOST_CHANGES = 4000
local tags = tags_from((open_to_read('ZCARD', tonumber(ARGV[1]), tonumber(ARGV[2]))))
local low, high, backwards = ARGV[3], ARGV[4], ARGV[6] == '1'

-- If there may be more than `limit`, the stretch ends at the last one taken.
local function take(set, prefix, limit)
  local from, to, found = '[' .. prefix .. low, '(' .. prefix .. high, nil
  if backwards then
    found = redis.call('ZREVRANGEBYLEX', set, to, from, 'LIMIT', 0, limit)
    if #found == limit then low = string.sub(found[limit], #prefix + 1) end
  else
    found = redis.call('ZRANGEBYLEX', set, from, to, 'LIMIT', 0, limit)
    if #found == limit then high = string.sub(found[limit], #prefix + 1) .. '\0' end
  end
  return found
end

local live, changes = take(LIVE, '', tonumber(ARGV[5])), {}
for _, t in ipairs(tags) do
  for _, prefix in ipairs({ t .. '+', t .. '-' }) do
    for _, change in ipairs(take(UNDO, prefix, math.ceil(MOST_CHANGES / 2 / #tags))) do
      changes[#changes + 1] = change
    end
  end
end
return { live, changes, backwards and low or high }
