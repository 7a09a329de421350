-- Changes a task's state if that is still `before`, and says whether it is now `after`.
local task, sizes = KEYS[1], KEYS[2]
local before, after, is_last = ARGV[1], ARGV[2], ARGV[3] == '1'

local state, period = unpack(redis.call('HMGET', task, 'state', 'period'))
if state ~= before then
  -- The command is sent again when its connection breaks.
  return state == after and 1 or 0
end

local growth = #after - #before
redis.call('HSET', task, 'state', after)
if is_last then
  growth = growth - redis.call('HSTRLEN', task, 'call')
  redis.call('HDEL', task, 'call')
end
if redis.call('HEXISTS', sizes, period) == 1 then
  redis.call('HINCRBY', sizes, period, growth)
end
return 1
