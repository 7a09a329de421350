-- Sets an entry. `index` orders the entries by age, so that the oldest can make room.
local entry, index = KEYS[1], KEYS[2]
local value, milliseconds, most = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])

local now = redis.call('TIME')
redis.call('SET', entry, value, 'PX', milliseconds)
redis.call('ZADD', index, now[1] + now[2] / 1e6, entry)
if redis.call('PTTL', index) < milliseconds then
  redis.call('PEXPIRE', index, milliseconds)
end
if redis.call('ZCARD', index) > most then
  redis.call('DEL', redis.call('ZPOPMIN', index)[1])
end
