#!lua flags=no-writes
-- ARGV: version, stamp, cursor. Gives HSCAN's next cursor and its players and values, as of that version.
local version = tonumber(ARGV[1])
local ahead = open_to_read('HLEN', version, tonumber(ARGV[2]))
local page = redis.call('HSCAN', LIVE, ARGV[3], 'COUNT', 1000)
if ahead then
  local found = page[2]
  for i = 2, #found, 2 do found[i] = value_at(version, found[i - 1], found[i]) end
end
return page
