-- Appends an event to a stream that keeps about `most`, and goes once it has been quiet for `seconds`.
local stream, event, most, seconds = KEYS[1], ARGV[1], ARGV[2], ARGV[3]

redis.call('XADD', stream, 'MAXLEN', '~', most, '*', 'event', event)
redis.call('EXPIRE', stream, seconds)
