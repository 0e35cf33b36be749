-- Charges requests to token buckets. A bucket is stored as the time at which it will be full again.
-- KEYS: one for each caller. ARGV: the seconds that a bucket holds, then each caller's rate and requests.
-- Gives each caller's tokens. They are negative if several processes spent the same ones, and the debt is kept.
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local tokens = {}
for place, key in ipairs(KEYS) do
  local rate, requests = ARGV[2 * place], ARGV[2 * place + 1]
  local refill = math.max(0, (redis.call('GET', key) or 0) - now) + requests / rate
  redis.call('SET', key, now + refill, 'PX', math.ceil(refill * 1000) + 1)
  tokens[place] = math.floor((ARGV[1] - refill) * rate)
end
return tokens
