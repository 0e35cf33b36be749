#!lua flags=allow-oom
-- KEYS: the heartbeat. ARGV: the token that it must have (empty to replace all of it), then field, value, field, value...
-- An empty value removes its field. Gives 0, and writes nothing, if the heartbeat has another token.
if ARGV[1] == '' then
  redis.call('DEL', KEYS[1])
elseif redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then
  return 0
end
for i = 2, #ARGV, 2 do
  if ARGV[i + 1] == '' then
    redis.call('HDEL', KEYS[1], ARGV[i])
  else
    redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1])
  end
end
return 1
