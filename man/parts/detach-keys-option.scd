*--detach-keys* _KEYS_
	On a terminal, detach at these keys and leave the process running. There may be 16, parted by commas: each
	a character, or *ctrl-* and a letter or one of *@ [ \\ ] ^ \_*. The default is *ctrl-p,ctrl-q*, and "" is none.
