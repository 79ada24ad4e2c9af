*--filter* _KEY_=_VALUE_
	Remove only what passes. It may be repeated, and each one narrows the choice. *until=*_TIME_ passes what was
	created before a date, an RFC 3339 time, seconds since the epoch, or a duration ago such as 24h. It may be given
	once, and a time with no zone is local. *label=*_KEY_[=_VALUE_] passes what has that label, and
	*label!=*_KEY_[=_VALUE_] what lacks it.

*-f*, *--force*
	Do not ask.
