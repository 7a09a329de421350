-- Adds a task, unless tasks take too much already. `sizes` has their bytes by the ten minutes in which they expire.
local task, sizes = KEYS[1], KEYS[2]
local state, call, seconds, most = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])

local now, total = tonumber(redis.call('TIME')[1]), 0
local periods = redis.call('HGETALL', sizes)
for at = 1, #periods, 2 do
  if tonumber(periods[at]) < now then
    redis.call('HDEL', sizes, periods[at])
  else
    total = total + periods[at + 1]
  end
end
if total > most then
  return 0
end

local period = math.ceil((now + seconds) / 600) * 600
redis.call('HSET', task, 'state', state, 'call', call, 'period', period)
redis.call('EXPIRE', task, seconds)
redis.call('HINCRBY', sizes, period, #state + #call)
if redis.call('TTL', sizes) < period - now then
  redis.call('EXPIREAT', sizes, period)
end
return 1
