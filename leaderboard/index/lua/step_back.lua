#!lua flags=no-writes
-- ARGV: version, stamp, most steps for a player, then players and their directory values in turn.
-- Gives each value that many changes earlier, or as it was at the version if that comes first.
local version, steps, values = tonumber(ARGV[1]), tonumber(ARGV[3]), {}
open_to_read('HLEN', version, tonumber(ARGV[2]))
for i = 4, #ARGV, 2 do values[#values + 1] = value_at(version, ARGV[i], ARGV[i + 1], steps) end
return values
