#!lua flags=allow-oom
-- KEYS: pointer, manifest. ARGV: sequence, digest (empty for a discarded index), version, fresh_at.
-- Moves the pointer, forward only. Gives 0 if it is ahead or disagrees, or if the manifest is missing, and otherwise 1.
local held = redis.call('HMGET', KEYS[1], 'sequence', 'digest', 'fresh_at', 'version')
local sequence, held_sequence = tonumber(ARGV[1]), tonumber(held[1]) or -1
if held_sequence > sequence or (held_sequence == sequence and held[2] ~= ARGV[2]) then return 0 end
if ARGV[2] ~= '' and redis.call('EXISTS', KEYS[2]) == 0 then return 0 end
redis.call('PERSIST', KEYS[2])
local fresh_at = ARGV[4]
-- fresh_at never goes back, as a rebuilt copy and every later version hold all that the earlier version held.
if held[3] and tonumber(held[4]) <= tonumber(ARGV[3]) and tonumber(held[3]) > tonumber(fresh_at) then
  fresh_at = held[3]
end
redis.call('HSET', KEYS[1], 'sequence', ARGV[1], 'digest', ARGV[2], 'version', ARGV[3], 'fresh_at', fresh_at)
return 1
