*--pid* _PID_
	The VM with this runner: the *pid* of *fcvm-ls*(1).
