-- Checks, then writes, at most once. It knows no file system rule.
-- KEYS[1] holds the session's receipts. ARGV: epoch, lane, sequence, flags, the number of checks,
-- the plan, then the arguments of all steps. For each step the plan packs its operation, the index
-- of its key and its number of arguments: one string costs the server less than many.
local call, sub, decode, KEYS, ARGV = redis.call, string.sub, struct.unpack, KEYS, ARGV
local receipts, lane, sequence, flags, plan = KEYS[1], ARGV[2], ARGV[3], ARGV[4], ARGV[6]
local receipt
if lane ~= '' then
  receipt = call('HMGET', receipts, 'epoch', lane, 'x' .. lane)
  if receipt[2] == sequence then return {'repeated'} end
  if (receipt[1] or 0) + 0 > ARGV[1] + 0 then return {'fenced'} end
  if (receipt[2] or 0) + 0 > sequence + 0 or (receipt[3] or 0) + 0 >= sequence + 0 then
    return {'withdrawn'}
  end
end

local out, strings, holds, at, place = {'conflict'}, {}, true, 7, 1
local op, index, count
for step = 2, ARGV[5] + 1 do
  op, index, count, place = decode('>sI4I4', plan, place)
  local key, last = KEYS[index], at + count - 1
  local value
  if op == 'masked' then -- the expected bytes, then pairs of first and last position
    value = call('GET', key)
    strings[key] = value
    holds = holds and value
    for i = at + 1, holds and last or 0, 2 do
      local from, to = ARGV[i] + 0, ARGV[i + 1] + 0
      holds = holds and sub(value, from, to) == sub(ARGV[at], from, to)
    end
  elseif op == 'list' or op == 'prefix' then -- the expected elements, joined
    value = call('LRANGE', key, '0', '-1')
    local joined = table.concat(value)
    holds = holds and (op == 'list' and joined or sub(joined, 1, #ARGV[last])) == ARGV[last]
  elseif op == 'hash' then -- the expected fields and values
    value = call('HGETALL', key)
    local expected = {}
    for i = at, last, 2 do expected[ARGV[i]] = ARGV[i + 1] end
    holds = holds and #value == count
    for i = 1, #value, 2 do holds = holds and expected[value[i]] == value[i + 1] end
  elseif op == 'empty' then
    local page = {'0'}
    repeat page = call('HSCAN', key, page[1], 'COUNT', '1') until page[1] == '0' or #page[2] > 0
    value = page[2]
    holds = holds and #value == 0
  else -- a command that reads one value; the last argument is '=' and that value, or '' for none
    value = call(op, key, unpack(ARGV, at, last - 1))
    if op == 'GET' then strings[key] = value end
    holds = holds and (value and '=' .. value or '') == ARGV[last]
  end
  out[step] = value
  at = last + 1
end

-- A full server refuses a script only at its first write, and never a deletion.
if flags ~= '' and string.find(flags, 'f') then call('HDEL', receipts, 'none') end
if receipt and (holds or string.find(flags, 'r')) then
  -- A repeat that fails must also stop the first copy, which may still be on its way.
  call('HSET', receipts, holds and lane or 'x' .. lane, sequence)
  if not receipt[1] then
    call('HSET', receipts, 'epoch', ARGV[1])
    call('EXPIRE', receipts, '86400')
  end
end
if not holds then return out end

out = {'applied'}
local step, skip = 1, 0
while place < #plan do
  op, index, count, place = decode('>sI4I4', plan, place)
  local key, last = KEYS[index], at + count - 1
  local result = false
  if skip > 0 then
    skip = skip - 1
  elseif op == 'patch' then -- the offset of a 32-bit field, what to add to it, then offsets and bytes
    result = strings[key] or call('GET', key)
    if result then
      for i = at + 2, last, 2 do
        local offset, bytes = ARGV[i] + 0, ARGV[i + 1]
        result = sub(result, 1, offset) .. bytes .. sub(result, offset + #bytes + 1)
      end
      if ARGV[at + 1] ~= '0' then
        local offset = ARGV[at] + 0
        local sum = (decode('>I4', result, offset + 1) + ARGV[at + 1]) % 4294967296
        result = sub(result, 1, offset) .. struct.pack('>I4', sum) .. sub(result, offset + 5)
      end
      call('SET', key, result)
      strings[key] = result
    end
  elseif op == 'replace' then -- a list's new elements; it seldom has old ones
    if call('RPUSH', key, unpack(ARGV, at, last)) > count then
      call('LTRIM', key, string.format('%d', -count), '-1')
    end
  elseif op == 'if' then -- a field, and how many steps to skip if the hash lacks it
    result = call('HEXISTS', key, ARGV[at])
    if result == 0 then skip = ARGV[last] + 0 end
  elseif op == 'trim' then -- the key of the last element's number, and the last number to drop
    local keep = (call('GET', KEYS[ARGV[at] + 0]) or 0) - ARGV[last]
    if keep > 0 then call('LTRIM', key, string.format('%d', -keep), '-1') else call('DEL', key) end
  else
    result = call(op, key, unpack(ARGV, at, last))
    strings[key] = nil
    if op == 'MSET' or op == 'DEL' then strings = {} end
    if op == 'SET' or op == 'MSET' or op == 'LTRIM' then
      result = false
    elseif op == 'HINCRBY' and (result >= 2 ^ 53 or result <= -2 ^ 53) then -- Lua has rounded it
      result = call('HGET', key, ARGV[at])
    end
  end
  step = step + 1
  out[step] = result
  at = last + 1
end
return out
