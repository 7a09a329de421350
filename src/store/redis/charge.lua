-- Counts a call against every key, or against none. Each key has two arguments: its limit, and its window
-- in milliseconds. Gives nil, or the place of the limit that is used up for longest, and for how long.
local refusal
for place, key in ipairs(KEYS) do
  if tonumber(redis.call('GET', key) or 0) >= tonumber(ARGV[2 * place - 1]) then
    local wait = math.max(redis.call('PTTL', key), 1)
    if not refusal or wait > refusal[2] then
      refusal = { place - 1, wait }
    end
  end
end
if refusal then
  return refusal
end
for place, key in ipairs(KEYS) do
  if redis.call('INCR', key) == 1 then
    redis.call('PEXPIRE', key, ARGV[2 * place])
  end
end
