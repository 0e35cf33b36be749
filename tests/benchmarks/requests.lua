-- For wrk. Arguments: kind, path (PLAYER stands for a random one), number of players, key, name of the run, pause in ms,
-- number of boards. With boards, the players are those of population.py, and BOARD stands for one that PLAYER is on.
-- A key of the form @FILE stands for the keys or tokens in that file, one on each line, which are sent in turn.
local kind, path, players, run, sent, boards, board
local credentials, turn = {}, 0

local function player()
  local n = math.random(players) - 1
  if boards > 0 then board, n = string.format('track-%d', n * 7919 % boards), math.floor(n / 10) end
  return string.format('player-%09d', n)
end

local function result()
  sent = sent + 1
  local fields = string.format('"event_id":"%s-%d","player_id":"%s","score":%d', run, sent, player(), math.random(500))
  return '{' .. fields .. (board and ',"board_id":"' .. board .. '"}' or '}')
end

local function list(field, item)
  local items = {}
  for i = 1, 1000 do items[i] = item() end
  return '{"' .. field .. '":[' .. table.concat(items, ',') .. ']}'
end

local bodies = {
  apply = result,
  batch = function() return list('results', result) end,
  lookup = function() return list('player_ids', function() return '"' .. player() .. '"' end) end,
}

function init(args)
  kind, path, players, run, sent = args[1], args[2], tonumber(args[3]), args[5], 0
  boards = tonumber(args[7] or 0)
  math.randomseed(tonumber(run:sub(-7), 16))
  if args[4]:sub(1, 1) == '@' then
    for line in io.lines(args[4]:sub(2)) do table.insert(credentials, 'Bearer ' .. line) end
  elseif args[4] ~= '' then
    wrk.headers['Authorization'] = 'Bearer ' .. args[4]
  end
  if bodies[kind] then wrk.headers['Content-Type'] = 'application/json' end
  local pause = tonumber(args[6])
  if pause > 0 then delay = function() return math.random(0, 2 * pause) end end
  -- wrk shares the cores with what it measures, and sends a fixed request without running any of this.
  if kind == 'get' and not path:find('PLAYER') and #credentials == 0 then wrk.path, request = path, nil end
end

function request()
  if #credentials > 0 then
    turn = turn % #credentials + 1
    wrk.headers['Authorization'] = credentials[turn]
  end
  if bodies[kind] then return wrk.format('POST', path, nil, bodies[kind]()) end
  local asked = path:gsub('PLAYER', player)
  return wrk.format('GET', board and (asked:gsub('BOARD', board)) or asked)
end

function done(summary, latency)
  local e = summary.errors
  print(string.format('{"rate": %.2f, "p50_ms": %.3f, "p99_ms": %.3f, "failed": %d}',
    summary.requests / summary.duration * 1e6, latency:percentile(50) / 1000, latency:percentile(99) / 1000,
    e.connect + e.read + e.write + e.status + e.timeout))
end
